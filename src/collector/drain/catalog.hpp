#pragma once

#include <deque>
#include <unordered_map>

#include "collector/drain/event_layout.hpp"
#include "collector/sinks/trace_layout.hpp"
#include "os/file.hpp"

namespace furrow::collector {

/// What the programs have put in one registry, checked, and with repeats merged.
class Catalog {
public:
    struct Event {
        /// The class id in the trace is the index in events(), so all readers of a registry agree on it.
        EventLayout layout;
        /// The raw registry entry, for the details that the layout omits.
        std::string entry;

        int32_t level() const { return shm::Blob(entry).root<shm::EventEntry>().level; }
    };
    /// Maps a record's id to an index in events(). Two programs that start at once give an event two ids.
    struct Alias {
        uint32_t id;
        uint32_t event;
    };

    /// Reads what has been appended since the last call. Returns the bytes by which bytes_read() has grown.
    std::string refresh(const os::File& registry);
    /// Parses `bytes`, which are the registry's content from bytes_read() on.
    void add(std::string_view bytes);
    size_t bytes_read() const noexcept { return bytes_read_; }

    /// The events, aliases and notices only grow, and references to events stay valid.
    const std::deque<Event>& events() const noexcept { return events_; }
    const std::vector<Alias>& aliases() const noexcept { return aliases_; }
    /// Problems that programs reported, or that their descriptions have.
    const std::vector<std::string>& notices() const noexcept { return notices_; }
    /// The process that owns the set. Empty for a per-user set, and until the process has described itself.
    const std::optional<TraceOwner::Process>& process() const noexcept { return process_; }
    /// Whether a program has loaded one of LTTng's Java agents.
    bool has_java_events() const noexcept { return has_java_events_; }

private:
    void add_event(const shm::Blob& description, uint32_t id);
    void add_notice(std::string notice);

    std::deque<Event> events_;
    std::vector<Alias> aliases_;
    std::vector<std::string> notices_;
    std::optional<TraceOwner::Process> process_;
    std::unordered_map<uint64_t, uint32_t> by_checksum_;
    bool has_java_events_ = false;
    size_t bytes_read_ = 0;
    uint64_t size_seen_ = 0;
};

}  // namespace furrow::collector
