#pragma once

#include "analysis/model/processes.hpp"
#include "analysis/model/stack_table.hpp"
#include "shm/profile_values.hpp"

// What a trace of --profile says of each thread. Times are nanoseconds since the epoch.
namespace furrow::analysis {

using shm::Awaited;
using shm::ThreadState;

struct StackSample {
    int64_t time;
    StackNumber stack;
    /// The nanoseconds of processor time that it stands for.
    uint32_t weight;
    /// Whether the selection has it, whatever its time. The others still explain the ranges that it has.
    bool is_chosen = true;
};

/// A blocking call.
struct Wait {
    int64_t begin = 0;
    int64_t end = 0;
    Awaited kind = Awaited::other;
    bool has_timed_out = false;
    StackNumber stack = 0;
    /// The thread that held the lock at the start, or the thread or process that was awaited; 0 if unknown.
    uint32_t owner = 0;
    /// A lock.
    symbols::Location object = {};
    /// The name of a file. Null if there is none.
    const std::string* target = nullptr;
};

struct StateSpan {
    static constexpr uint32_t no_wait = UINT32_MAX;

    int64_t begin;
    int64_t end;
    /// Never unknown.
    ThreadState state;
    /// The index of the call in which the thread was off the processor.
    uint32_t wait = no_wait;

    uint64_t time_in(ctf::TimeRange time) const {
        return elapsed(std::max(begin, time.begin), std::min(end, time.end));
    }
};

/// One thread, across exec().
struct ThreadHistory {
    /// The latest.
    const Thread* thread = nullptr;
    /// The same for the threads of one process.
    uint32_t process = 0;
    /// In order, without overlaps. Of the time between them nothing is known.
    std::vector<StateSpan> spans = {};
    std::vector<StackSample> samples = {};
    std::vector<Wait> waits = {};
    /// As for a sample: whether the selection has any of its events.
    bool is_chosen = false;

    std::span<const StateSpan> spans_in(ctf::TimeRange time) const {
        const auto first = std::ranges::upper_bound(spans, time.begin, {}, &StateSpan::end);
        return {first, std::ranges::lower_bound(first, spans.end(), time.end, {}, &StateSpan::begin)};
    }
};

/// A thread has released or signalled an object for which another had long been waiting.
struct Wake {
    int64_t time;
    const ThreadHistory* by;
    StackNumber stack;
};

struct Histories {
    /// Null if the profile has nothing of it.
    const ThreadHistory* of(const Thread& thread) const {
        return find(thread.process->host, thread.tid.value_or(0));
    }
    const ThreadHistory* find(const std::string& host, uint64_t tid) const {
        const auto found = by_id.find({host, tid});
        return found != by_id.end() ? found->second : nullptr;
    }

    std::deque<ThreadHistory> threads;
    std::map<std::pair<std::string, uint64_t>, ThreadHistory*> by_id;
    /// By ThreadHistory::process and the object's address; each in the order of time.
    std::map<WordPair, std::vector<Wake>> wakes;
    std::set<std::string, std::less<>> targets;
    /// Whether timers in the programs took the samples. States are then inferred, to within one sample.
    bool is_from_timers = false;
    /// Records that the kernel had no room for.
    uint64_t dropped = 0;
};

}  // namespace furrow::analysis
