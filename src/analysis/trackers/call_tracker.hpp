#pragma once

#include <set>

#include "analysis/model/observer.hpp"
#include "symbols/symbolizer.hpp"

namespace furrow::analysis {

/// Turns the entries and exits of functions into calls that nest.
class alignas(64) CallTracker {
public:
    struct Repairs {
        /// Calls that longjmp() or an exception left, or whose exit was lost.
        uint64_t unwound = 0;
        uint64_t open_at_start = 0;
        uint64_t open_at_end = 0;
        /// Exits that fit no call.
        uint64_t stray_exits = 0;
    };

    /// `earlier` is the tracker of Pass::look_ahead(), or null.
    CallTracker(Observers observers, const LocationTable& locations, symbols::Symbolizer& symbolizer,
                const CallTracker* earlier)
        : observers_(std::move(observers)),
          locations_(locations),
          symbolizer_(symbolizer),
          earlier_(earlier) {}

    /// `call_site` is zero if it was not recorded, and so is the `function` of an exit.
    void enter(const Thread& thread, uint64_t function, uint64_t call_site, int64_t time);
    void leave(const Thread& thread, uint64_t function, uint64_t call_site, int64_t time);
    /// The thread leaves its stack, which has this `id` until some thread of the process resumes it.
    void suspend(const Thread& thread, uint64_t id, int64_t time);
    void resume(const Thread& thread, uint64_t id, int64_t time);
    /// The time before the thread's next event is not that of its open calls.
    void leave_out(const Thread& thread, uint64_t nanoseconds);
    /// Calls of this function end at a tail jump that the recording could not follow.
    void note_cut(const Thread& thread, uint64_t function);
    void finish(const Thread& thread, int64_t time);
    void note_loss(int64_t begin) { first_loss_ = std::min(first_loss_, begin); }
    void finish(const Process& process);

    const Repairs& repairs() const { return repairs_; }
    /// The functions of note_cut() that have calls in the trace.
    std::set<LocationId> cut_functions() const;

private:
    struct Frame {
        uint64_t address;
        uint64_t call_site;
        Call call;
    };
    /// The open calls of a thread during a gap between its events that was long enough for a fork().
    struct Pause {
        int64_t begin = 0;
        std::vector<Frame> frames;
    };
    struct Stack {
        const Thread* thread = nullptr;
        std::vector<Frame> frames;
        int64_t begin = 0;
        int64_t latest = 0;
        /// What was left out, in all. An open call has the value from its begin as its `left_out`.
        uint64_t waited = 0;
        /// The calls that turned out to have begun before the trace, innermost first.
        std::vector<Frame> open_at_start;
        /// A ring buffer of the latest pauses.
        std::vector<Pause> pauses;
        size_t pause_count = 0;
    };
    /// A function as it is called from one place.
    struct Edge {
        LocationId function = no_location;
        uint32_t generation = 0;
        /// The start of the function that the call is in; zero if unknown.
        uint64_t caller = 0;
        std::optional<bool> is_never_inlined_in_itself;
        /// An inlined function that the call is known to fit in.
        uint64_t fitting_parent = 0;
    };
    struct Program {
        WordMap<WordPair, Edge> edges;
        /// The numbers of its threads that have made calls.
        std::vector<uint32_t> threads;
        /// The numbers of the latest processes that were forked from it.
        std::vector<uint32_t> offspring;
        /// By id.
        std::map<uint64_t, std::vector<Frame>> suspended;
        /// Whether a call cannot come from an inlined function: by the call, and that function.
        WordMap<WordPair, bool> misfits;
    };

    Stack& stack_of(const Thread& thread, uint64_t function, uint64_t call_site, bool is_entry, int64_t time);
    void start(Stack& stack, const Thread& thread, uint64_t function, uint64_t call_site, bool is_entry,
               int64_t time);
    const std::vector<Frame>* find_inheritance(const Process& process, uint64_t function, uint64_t call_site,
                                               bool is_entry);
    static void note_pause(Stack& stack);
    Edge& learn(Process& process, uint64_t function, uint64_t call_site);
    void unwind_to_caller(Stack& stack, Edge& edge, uint64_t function, uint64_t call_site, int64_t time);
    void unwind_inlined(Stack& stack, Edge& edge, uint64_t function, uint64_t call_site, int64_t time);
    void reopen(Stack& stack, const std::vector<Frame>& frames, int64_t time);
    void leave_unexpectedly(Stack& stack, uint64_t function, uint64_t call_site, int64_t time);
    template <typename Matches>
    size_t depth_of(const Stack& stack, Matches matches);
    void push(Stack& stack, const Frame& frame);
    void pop(Stack& stack, int64_t time, Call::End end = Call::End::returned);
    void unwind(Stack& stack, size_t depth, int64_t time);

    Observers observers_;
    const LocationTable& locations_;
    symbols::Symbolizer& symbolizer_;
    const CallTracker* earlier_;
    /// Indexed by the thread's number and by the process's.
    std::vector<Stack> stacks_;
    std::vector<Program> programs_;
    int64_t first_loss_ = INT64_MAX;
    /// How many more frames unsuccessful searches may visit. Without this budget, many stray exits under a
    /// deep stack would take quadratic time.
    uint64_t search_credit_ = 0;
    Repairs repairs_;
    std::set<LocationId> called_functions_;
    std::set<LocationId> cut_functions_;
};

}  // namespace furrow::analysis
