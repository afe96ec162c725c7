#pragma once

#include "runtime/event_types.hpp"
#include "shm/map_file.hpp"

namespace furrow::runtime {

/// This process's end of a session's map channels. Under the runtime's lock.
class Maps {
public:
    Maps() = default;
    Maps(const Maps&) = delete;
    Maps& operator=(const Maps&) = delete;
    ~Maps();

    /// Takes the content of the session's `maps` file, unless it is damaged.
    void refresh(Vector<char> bytes) noexcept;

    /// Adds a binding for each counter that the event goes to.
    void bind(Session& session, const EventType& type, Plan& plan) noexcept;

    /// Whether a forked child would count into its parent's files.
    bool are_per_process() const noexcept;

private:
    struct Map {
        Channel channel;
        shm::MapGeometry geometry;
        os::Mapping file;
        bool is_per_process;

        /// The key's counter on CPU 0, with all CPUs' pages committed; null if there is no memory for them.
        void* counter_of(std::string_view key) const noexcept;
    };

    Map* map_at(Session& session, uint32_t number, const shm::MapConfig& settings) noexcept;

    Vector<char> config_;
    /// Each entry is null until an event needs that map.
    Vector<Map*> maps_;
};

/// For a binding with Use::count. The CPU may change meanwhile, so the addition is atomic; it is seldom
/// contended. Relaxed, both: a count orders nothing.
[[gnu::always_inline]] inline void count_on(const Binding& binding, uint32_t cpu) noexcept {
    const Channel::Counters& counters = binding.channel->counters;
    if (counters.status->recording.load(std::memory_order_relaxed) == 0) return;
    std::byte* place =
        static_cast<std::byte*>(binding.target) + (cpu < counters.cpus ? cpu : 0) * counters.row_size;
    reinterpret_cast<std::atomic<uint64_t>*>(place)->fetch_add(1, std::memory_order_relaxed);
}

[[gnu::always_inline]] inline void count(const Binding& binding, const rseq* area) noexcept {
    count_on(binding, shm::cpu_number(area));
}

}  // namespace furrow::runtime
