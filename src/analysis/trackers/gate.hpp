#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/model/observer.hpp"
#include "analysis/model/selection.hpp"
#include "analysis/trackers/heap_tracker.hpp"
#include "ctf/reader/stored_event.hpp"

namespace furrow::analysis {

/// Stands between the trackers, which see a whole trace, and observers that are to see only a Selection of
/// it. A call, range, wait or hold is chosen with the event that begins it. What is still open when the
/// window begins is reported then. It needs a pass that is not pipelined.
class Gate final : public Observer {
public:
    struct Settings {
        const Selection& selection;
        /// The selection's, with the events of the ranges that it names.
        const ctf::Selection& events;
        ctf::TimeRange window;
        /// By id: see EndSurvey.
        const std::vector<bool>& chosen_by_end;
    };

    Gate(Settings settings, const Observers& observers);

    /// Call it before anything else sees an event of this time.
    void advance(int64_t time, HeapTracker& heap, const std::deque<Thread>& threads) {
        if (!is_open_ && time >= window_.begin) open(heap, threads);
    }
    /// Whether the event is chosen, whatever its time. Call it before the trackers see the event.
    bool choose(const Thread& thread, const ctf::Event& event, Role role);
    bool is_open() const { return is_open_; }
    /// What the trackers close from now on lasts to the window's end, unless its process has ended.
    void extend_to_end() { extends_to_end_ = true; }

    Topics topics() const override { return topics_; }
    void process_described(const Process& process) override;
    void thread_described(const Thread& thread) override;
    void process_ended(const Process& process, int64_t time) override;
    void call_began(const Thread& thread, const Call& call) override;
    void call_ended(const Thread& thread, const Call& call, int64_t end) override;
    void call_was_open(const Thread& thread, const Call& call) override;
    void call_detailed(const Thread& thread, const ctf::Event& event, Role role) override;
    void range_began(const Range& range, const ctf::Event& event) override;
    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override;
    void range_was_open(const Range& range, int64_t end, const ctf::Event& event) override;
    void lock_waited(const LockSpan& wait, WaitOutcome outcome) override;
    void lock_held(const LockSpan& hold, bool is_finished) override;
    void block_allocated(const Thread& thread, const Block& block, int64_t time,
                         uint64_t live_bytes) override;
    void block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) override;
    void mapping_changed(const Process& process, StackNumber stack, int64_t bytes, int64_t time) override;
    void resident_memory_sampled(const Process& process, uint64_t bytes, uint64_t peak_bytes,
                                 int64_t time) override;
    void event_met(const Thread& thread, const ctf::Event& event, int64_t time) override;
    void instant(const Thread& thread, const ctf::Event& event, int64_t time) override;
    void counter_changed(const Thread& thread, const ctf::Event& event, int64_t time, double value) override;
    void events_lost(const ctf::Notice& loss) override;

private:
    struct OpenCall {
        Call call;
        /// Orders what is open when the window begins. Zero if it is not chosen.
        uint64_t sequence;
    };
    struct OpenRange {
        Range range;
        /// As for a call.
        uint64_t sequence = 0;
        ctf::StoredEvent event;
    };
    struct ThreadChoices {
        std::optional<bool> is_chosen;
        bool is_request_chosen = false;
        std::vector<OpenCall> calls;
    };
    /// From before the window.
    struct Resident {
        const Process* process = nullptr;
        uint64_t bytes = 0;
        uint64_t peak_bytes = 0;
    };

    void open(HeapTracker& heap, const std::deque<Thread>& threads);
    void open_slices(const std::deque<Thread>& threads);
    bool has(const Thread& thread);
    bool has_memory_of(const Process& process) const;
    bool shows_event() const { return is_open_ && is_event_chosen_; }
    int64_t end_of(const Thread& thread, int64_t end) const;
    Call clipped(Call call) const;
    std::optional<LockSpan> clipped(LockSpan span) const;
    template <typename Method, typename... Arguments>
    void tell(bool Topics::*topic, Method method, const Arguments&... arguments) const;

    const Selection& selection_;
    const std::vector<bool>& chosen_by_end_;
    ctf::TimeRange window_;
    ctf::Selector selector_;
    std::vector<std::pair<Observer*, Topics>> observers_;
    Topics topics_;
    bool is_open_ = false;
    bool extends_to_end_ = false;
    bool is_event_chosen_ = false;
    uint64_t sequence_ = 0;
    /// By thread.
    std::vector<ThreadChoices> threads_;
    /// By slot.
    std::vector<OpenRange> ranges_;
    /// By lock and thread: whether the latest acquisition was chosen.
    WordMap<WordPair, bool> acquisitions_;
    /// From before the window, by the process's number.
    std::map<std::pair<uint32_t, StackNumber>, std::pair<const Process*, int64_t>> mapped_;
    std::vector<Resident> resident_;
};

/// Finds the ranges whose end is chosen, where no begin of their kind could be: the filter is on a field that
/// only the end has, such as a status.
class EndSurvey final : public Observer {
public:
    EndSurvey(const ctf::Selection& events, std::vector<bool>& chosen) : selector_(events), chosen_(chosen) {}

    bool is_needed(const std::vector<const ctf::EventLayout*>& classes, const Vocabulary& vocabulary);

    Topics topics() const override { return {.ranges = true}; }
    void range_began(const Range& range, const ctf::Event& event) override;
    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override;

private:
    ctf::Selector selector_;
    std::vector<bool>& chosen_;
    ctf::PerClass<bool> may_accept_;
    /// By slot.
    std::vector<uint8_t> goes_by_end_;
};

}  // namespace furrow::analysis
