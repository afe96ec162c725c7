#pragma once

#include "analysis/model/table.hpp"
#include "analysis/trackers/pass.hpp"

// Why some stretch of a thread's time took as long as it did: its intersection with the thread's history.
namespace furrow::analysis {

enum class CauseKind : uint8_t { running, preempted, lock, io, sleep, other };
inline constexpr const char* cause_kind_names[] = {"running", "preempted", "lock", "io", "sleep", "other"};

CauseKind kind_of(const ThreadHistory& history, const StateSpan& span);

struct Cause {
    /// The thread that held the lock, ended the wait, or was waited for.
    struct Holder {
        const Thread* thread;
        /// Where it let go, or else where it spent most of the wait.
        symbols::Frames stack;
        /// Of its own time while it held the lock, or else during the wait.
        std::vector<Cause> causes;
        /// The other threads that it stands for. They have its name, but for a number, and let go in the same
        /// function.
        std::set<const Thread*> others = {};
    };

    CauseKind kind = CauseKind::other;
    /// Such as "waiting for index_lock".
    std::string activity = {};
    /// The name of a lock or a file; empty if there is none.
    std::string target = {};
    /// The innermost of the user's own functions on the stack; null without a stack.
    const symbols::Frame* place = nullptr;
    /// The one with the most time, innermost first.
    symbols::Frames stack = {};
    uint64_t duration = 0;
    /// The samples behind a cause that is running, or else the times that the thread left the processor.
    uint64_t count = 0;
    /// Such as "held by".
    std::string relation = {};
    /// One or none.
    std::vector<Holder> holder = {};

    /// "waiting for index_lock in look_up (server.c:41), held by compactor in compact_index (index.c:88)".
    std::string description(const std::function<std::string(const symbols::Frame*)>& name_of) const;
    /// Equal for causes that are the same to a reader.
    using Identity = std::tuple<CauseKind, std::string, std::string, std::string>;
    Identity identity() const;
};

/// Some of a thread's time.
struct Stretch {
    /// Null if the profile has nothing of the thread.
    const ThreadHistory* history;
    ctf::TimeRange time;
};

/// With fewer, the share of a function says little.
inline constexpr uint64_t enough_samples = 5;

Schema<Cause> cause_schema();

/// Adds up causes by identity. The result is longest first.
std::vector<Cause> merge_causes(std::vector<Cause> causes);

/// For use after the pass has run with the topic of histories.
class CauseFinder {
public:
    /// How far a chain of threads that wait for each other is followed.
    static constexpr unsigned longest_chain = 3;

    explicit CauseFinder(Pass& pass) : pass_(pass), histories_(pass.histories()) {}

    /// Longest first. They add up to the whole time, less the `left_out` nanoseconds of waits for the
    /// collector.
    std::vector<Cause> causes_of(std::span<const Stretch> stretches, uint64_t left_out = 0,
                                 unsigned chain = longest_chain);
    std::vector<Cause> causes_of(const Stretch& stretch, uint64_t left_out = 0) {
        return causes_of({&stretch, 1}, left_out);
    }

    /// Those that are not running, unmerged and in no order.
    std::vector<Cause> causes_off_cpu(std::span<const Stretch> stretches, unsigned chain);

    /// Of one span within `time`, without its duration and its holder.
    Cause cause_of(const ThreadHistory& history, const StateSpan& span, ctf::TimeRange time) {
        return cause_at(kind_of(history, span), activity_of(history, span),
                        stack_during(history, span, time));
    }
    /// As in Cause.
    std::string activity_of(const ThreadHistory& history, const StateSpan& span);
    std::string target_of(const Wait& wait);
    /// Without the frames of the helper that stands in front of libc.
    const symbols::Frames& frames_of(StackNumber stack);
    /// Where the thread was, during a span off the processor that is within `time`. 0 if that is unknown.
    static StackNumber stack_during(const ThreadHistory& history, const StateSpan& span, ctf::TimeRange time);

private:
    /// The part of a wait for which one thread is to blame.
    struct Turn {
        /// Without a history if there is no such thread.
        Stretch holder;
        /// Where it let go; 0 if that is unknown.
        StackNumber stack;
    };

    std::vector<Turn> turns_of(const ThreadHistory& waiter, const Wait& wait, ctf::TimeRange time) const;
    Cause::Holder holder_of(std::span<const Stretch> turns, StackNumber stack, unsigned chain);
    Cause cause_at(CauseKind kind, std::string activity, StackNumber stack);
    void add_running(std::span<const Stretch> stretches, uint64_t running, std::vector<Cause>& causes);

    Pass& pass_;
    const Histories& histories_;
    std::unordered_map<StackNumber, symbols::Frames> stacks_;
    std::map<std::pair<const symbols::Module*, uint64_t>, std::string> lock_names_;
};

}  // namespace furrow::analysis
