#pragma once

#include "analysis/model/typed_event.hpp"
#include "analysis/trackers/batch_queue.hpp"
#include "analysis/trackers/call_tracker.hpp"
#include "analysis/trackers/gate.hpp"
#include "analysis/trackers/heap_tracker.hpp"
#include "analysis/trackers/history_tracker.hpp"
#include "analysis/trackers/late_entries.hpp"
#include "analysis/trackers/lock_sites.hpp"
#include "analysis/trackers/lock_tracker.hpp"
#include "analysis/trackers/mapping_tracker.hpp"
#include "analysis/trackers/range_tracker.hpp"
#include "ctf/reader/cursor.hpp"

namespace furrow::analysis {

/// Gives each event to the tracker that it is for.
class Dispatcher final : public ctf::EventSink {
public:
    struct Parts {
        const Vocabulary& vocabulary;
        Processes& processes;
        symbols::Symbolizer& symbolizer;
        // A tracker is null if no observer wants its topic.
        CallTracker* calls;
        RangeTracker* ranges;
        LockTracker* locks;
        HeapTracker* heap;
        HistoryTracker* histories;
        MappingTracker& mappings;
        /// Null if the whole trace is wanted. It needs the heap's tracker even if that has no work.
        Gate* gate;
        HeapTracker& any_heap;
        Observers heap_observers;
        Observers listeners;
        const Coverage& coverage;
        /// The time of events that have none.
        int64_t begin;
        /// Whether calls, locks and the heap are tracked through a BatchQueue.
        bool is_pipelined;
        std::function<void()> note_progress;
        /// Null if no entry has to be taken early.
        LateEntries::Replay* replay = nullptr;
    };

    explicit Dispatcher(Parts parts);

    void take(const ctf::Event& event) override;
    /// Begins the calls with late entries that began before `time`. It needs a `replay`.
    void catch_up(int64_t time);
    /// See BatchQueue::drain().
    void drain() { queue_.drain(); }
    /// Whether its own second thread is likely to have work.
    bool keeps_thread_busy() const;
    bool has_paused() const { return !resumptions_.empty() && *std::ranges::max_element(resumptions_) != 0; }
    bool has_met_late_entry() const { return has_met_late_entry_; }
    /// For how many nanoseconds threads have waited for the collector, in all.
    uint64_t collector_wait() const { return collector_wait_; }

private:
    template <typename Fill>
    void pass_on(const Thread& thread, Role role, int64_t time, const Fill& fill);
    void take_rare(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    Thread& take_through_gate(const ctf::Event& event, const Binding& binding, int64_t time);
    void begin_late_call(const ctf::Event& event, const Binding& binding, int64_t begin);
    void take_late_entry(const ctf::Event& event, const Binding& binding, int64_t time);
    bool was_replayed() const { return parts_.replay != nullptr && parts_.replay->was_replayed(); }
    void look_for_gap(const Thread& thread, const ctf::Event& event, int64_t time);
    void track_rare(const TypedEvent& typed) const;
    void track(const TypedEvent& typed) const;
    void track(std::span<const TypedEvent> events) const;

    const Parts parts_;
    /// What is left of Coverage::repeats().
    std::vector<uint64_t> repeats_ = parts_.coverage.repeats();
    bool watches_gaps_ = parts_.coverage.has_gaps();
    /// By thread.
    std::vector<size_t> latest_streams_;
    /// By process: when its recording last went on after a pause.
    std::vector<int64_t> resumptions_;
    LockSites lock_sites_{parts_.symbolizer};
    BatchQueue queue_;
    /// Whether the selection has the current event, whatever its time.
    bool is_chosen_ = true;
    bool has_met_late_entry_ = false;
    uint32_t count_ = 0;
    uint64_t collector_wait_ = 0;
};

}  // namespace furrow::analysis
