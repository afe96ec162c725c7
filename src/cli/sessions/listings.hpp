#pragma once

#include "session/control.hpp"
#include "session/programs.hpp"

// What `status` and `list` print: LTTng's text, or JSON.
namespace furrow::cli {

/// A session as it was at one moment.
struct SessionView {
    session::SessionEntry entry;
    session::Settings settings;
    session::Definition definition;
    session::Reply report;
    bool is_recording;
    pid_t collector;

    static SessionView of(const session::SessionEntry& entry);
    /// Zeros if the collector could not tell.
    collector::Tally tally(size_t channel) const {
        return channel < report.tallies.size() ? report.tallies[channel] : collector::Tally{};
    }
};

void print_session_list(const std::vector<SessionView>& sessions);
void print_domains(const SessionView& session);
/// All its channels, or only one.
void print_session(const SessionView& session, const std::optional<std::string>& channel);
void print_programs(const session::Survey& survey, bool with_fields);

void print_json(const SessionView& session);
void print_json(const std::vector<SessionView>& sessions);
void print_json(const session::Survey& survey);

/// LTTng's word for it, such as "integer".
const char* type_name(const shm::FieldEntry& field);

}  // namespace furrow::cli
