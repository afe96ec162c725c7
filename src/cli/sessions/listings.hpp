#pragma once

#include "compat/xml/writer.hpp"
#include "control/buffer_usage.hpp"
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
    /// Indexed by channel.
    std::vector<std::vector<control::BufferUsage>> buffers;

    static SessionView of(const session::SessionEntry& entry);
    /// Zeros if the collector could not tell.
    collector::Tally tally(size_t channel) const {
        return channel < report.tallies.size() ? report.tallies[channel] : collector::Tally{};
    }
    uint64_t memory(size_t channel) const {
        uint64_t bytes = 0;
        for (const control::BufferUsage& each : buffers.at(channel)) bytes += each.memory;
        return bytes;
    }
    /// A flight recorder's overwritten events are no loss.
    uint64_t discarded(size_t channel) const {
        return tally(channel).lost() -
               (definition.is_held ? tally(channel)[collector::Loss::overwritten] : 0);
    }
};

/// "the latest 3 chunks, packed".
std::string describe(session::ArchivePolicy policy);

/// Which parts of a session to show.
struct Selection {
    enum class Memory { total, by_owner, by_lane };

    /// If either is given, no other channel of either kind is shown.
    std::optional<std::string> channel = {};
    std::optional<std::string> map_channel = {};
    /// Empty for all.
    std::vector<session::Domain> domains = {};
    /// The domains' names, and nothing of their content.
    bool only_domains = false;
    Memory memory = Memory::total;

    bool takes(session::Domain domain) const {
        return domains.empty() || std::ranges::count(domains, domain) != 0;
    }
    bool takes(const session::Channel& each) const {
        return channel == each.name || (!channel && !map_channel);
    }
    bool takes(const session::MapChannel& each) const {
        return map_channel == each.name || (!channel && !map_channel);
    }
};

void print_session_list(const std::vector<SessionView>& sessions);
void print_session(const SessionView& session, const Selection& selection);
void print_programs(const control::Survey& survey, bool with_fields);
void print_loggers(const control::Survey& survey, session::Domain domain);

/// Adds a <session> with its domains.
void add_whole_session(xml::Element sessions, const SessionView& session, const Selection& selection);

void print_json(const SessionView& session);
void print_json(const std::vector<SessionView>& sessions);
/// With a domain of loggers, only the programs that have it.
void print_json(const control::Survey& survey, session::Domain domain);

/// LTTng's word for it, such as "integer".
const char* type_name(const shm::FieldEntry& field);

}  // namespace furrow::cli
