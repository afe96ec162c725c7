#pragma once

#include "compat/xml/writer.hpp"
#include "control/control.hpp"
#include "control/programs.hpp"

// What `status` and `list` print: LTTng's text, JSON, or the machine interface.
namespace furrow::cli {

/// A session as it was at one moment.
struct SessionView {
    session::SessionEntry entry;
    session::Settings settings;
    session::Definition definition;
    control::Reply report;
    bool is_recording;
    pid_t collector;

    static SessionView of(const session::SessionEntry& entry);
    /// Zeros if the collector could not tell.
    collector::Tally tally(size_t channel) const {
        return channel < report.tallies.size() ? report.tallies[channel] : collector::Tally{};
    }
    /// A flight recorder's overwritten events are no loss.
    uint64_t discarded(size_t channel) const {
        return tally(channel).lost() -
               (definition.is_held ? tally(channel)[collector::Loss::overwritten] : 0);
    }
};

/// Which parts of a session to show.
struct Selection {
    std::optional<std::string> channel = {};
    bool user_space = true;
    bool python = true;
    /// The domains' names, and nothing of their content.
    bool only_domains = false;
};

void print_session_list(const std::vector<SessionView>& sessions);
void print_session(const SessionView& session, const Selection& selection);
void print_programs(const control::Survey& survey, bool with_fields);
void print_python_programs(const control::Survey& survey);

/// Adds a <session> with its domains.
void add_whole_session(xml::Element sessions, const SessionView& session, const Selection& selection);

void print_json(const SessionView& session);
void print_json(const std::vector<SessionView>& sessions);
void print_json(const control::Survey& survey);

/// LTTng's word for it, such as "integer".
const char* type_name(const shm::FieldEntry& field);

}  // namespace furrow::cli
