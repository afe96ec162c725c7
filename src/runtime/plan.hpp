#pragma once

#include "runtime/prefilter.hpp"
#include "shm/ring_writer.hpp"

namespace furrow::runtime {

class Session;

/// This process's end of one channel of one session.
struct Channel {
    Session* session;
    /// Set for a trigger, whose collector has to hear of each event.
    const shm::Status* listener = nullptr;
    /// Stands for the channel in a set. Few channels share one.
    uint64_t bit = 0;
    /// By ScopeMark: the ids of those events in the session's registry. Relaxed: they are stored before the
    /// plan of a scope leads here.
    std::atomic<uint32_t> mark_ids[2] = {shm::no_event_id, shm::no_event_id};
    shm::RingWriter rings{};
    Contexts contexts{};
    /// Its place in the session's config.
    uint32_t number = 0;
    /// See shm::addresses_flag.
    bool has_addresses = false;
    /// By EventType::number: the channel has the retained events of the plans up to this value of
    /// plans_published. Under the runtime's lock.
    Vector<uint64_t> retained_until{};

    /// Set for a map channel, which has these in place of rings.
    struct Counters {
        const shm::Status* status;
        uint32_t cpus;
        size_t row_size;
    } counters{};
};

/// What a binding does with an event.
enum class Use : uint8_t {
    record,
    /// Also adds it to the session's retained records, for later chunks and snapshots.
    record_and_keep,
    count,
    /// Holds it in this process, for later sessions.
    retain
};

/// One place that an event goes to.
struct Binding {
    Channel* channel;
    /// In that session's registry; no_event_id if the description could not be put there.
    uint32_t id;
    /// Whether the binding takes an event that a probe has serialized, which no filter can inspect. Only a
    /// probe that started before the filters were added does that, so the earlier rules apply to it.
    bool takes_serialized;
    /// A list, of which one must accept the event; null if all events pass. The plan owns it.
    Filter* filters;
    /// The checksum of the filters' bytecode.
    uint64_t filters_checksum;
    /// The value of plans_published with which the channel began to take the event.
    uint64_t since;
    Use use = Use::record;
    /// For a count, the counter of CPU 0. For Use::retain, the EventType.
    void* target = nullptr;

    bool has_rings() const noexcept { return use <= Use::record_and_keep; }
};

/// Relaxed: it only tells an event that began before a binding from one that did not.
inline constinit std::atomic<uint64_t> plans_published{0};

inline void destroy_filters(Filter* filters) noexcept {
    while (filters != nullptr) destroy(std::exchange(filters, filters->next));
}

/// All that happens to one type of event. Never changed once published: a new plan takes its place, and the
/// old one is freed when wait_for_readers() allows.
struct Plan {
    constexpr Plan() = default;
    Plan(Plan&& other) noexcept
        : shortcut(other.shortcut),
          bindings(std::move(other.bindings)),
          prefilter(std::exchange(other.prefilter, nullptr)),
          is_beside_filters(other.is_beside_filters) {}
    ~Plan() {
        destroy(prefilter);
        for (const Binding& binding : bindings) destroy_filters(binding.filters);
    }

    /// Must be the first member, so that a pointer to it is also a pointer to the plan.
    furrow_shortcut shortcut{};
    Vector<Binding> bindings;
    /// Covers the bindings with filters. Null unless it can stand in for all their filters, and they are all
    /// of the bindings or, if the plan `is_beside_filters`, all but the first, which has the shortcut.
    Prefilter* prefilter = nullptr;
    bool is_beside_filters = false;
};

}  // namespace furrow::runtime
