#pragma once

#include "compat/xml/writer.hpp"
#include "control/programs.hpp"
#include "session/model/definition.hpp"
#include "session/model/settings.hpp"

// What `--mi xml` prints: version 4.1 of LTTng's machine interface.
namespace furrow::xml {

/// One command's document.
class Answer {
public:
    /// `command` is the schema's name for it.
    explicit Answer(std::string_view command);

    Element output() const noexcept { return output_; }
    /// Adds <success>.
    std::string finish(bool has_succeeded) const;

private:
    Document document_;
    Element output_;
};

// Each function adds one element to `parent`. Some return it, so that the caller can add <success>.

/// `number` is LTTng's, such as "2.13.9".
void add_version(Element parent, const std::string& number, std::string_view description);
Element add_session(Element parent, const std::string& name, const session::Settings& settings,
                    bool is_recording);
Element add_domain(Element parent, session::Domain domain, shm::Scheme scheme);
Element add_channel(Element parent, const session::Channel& channel, const session::Settings& settings,
                    uint64_t discarded);
Element add_event(Element parent, const session::Rule& rule);
/// Adds nothing for `cpu_id`, which the schema cannot name.
void add_context(Element parent, const std::string& name);
void add_trackers(Element parent, const session::Definition& definition);
/// Adds <ctrl_url> and <data_url>. The first is a folder's path if there is no second.
Element describe_destination(Element parent, const std::string& output);
/// Adds the location of an archive.
void add_location(Element parent, const std::string& output);

/// The <domains> of the running programs.
void add_programs(Element parent, const control::Survey& survey, bool with_fields);
void add_loggers(Element parent, const control::Survey& survey, session::Domain domain);

/// The numbers are those of LTTng's lttng_event_field_type.
enum class FieldType { other, integer, enumeration, real, string };
FieldType field_type_of(const shm::FieldEntry& field);

}  // namespace furrow::xml
