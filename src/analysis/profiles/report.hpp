#pragma once

#include "analysis/model/distribution.hpp"
#include "analysis/model/time_steps.hpp"
#include "analysis/trackers/pass.hpp"

// What the analyses find. A report points into its Pass, which must outlast it and not run again.
namespace furrow::analysis {

enum class Subject : uint8_t { memory, functions, locks, ranges, events };
inline const std::vector<std::string> subject_names{"memory", "functions", "locks", "ranges", "events"};

struct MemoryReport {
    struct Use {
        uint64_t allocations = 0;
        uint64_t allocated_bytes = 0;
        uint64_t peak_bytes = 0;
        int64_t peak_time = 0;
        /// At the peak of the whole trace.
        uint64_t bytes_at_peak = 0;
        /// Its value() is what was never freed.
        Level live;
    };
    /// Blocks with one stack.
    struct Group {
        uint64_t bytes = 0;
        uint64_t blocks = 0;
        /// Innermost first, from the user's own line on, if there is one.
        symbols::Frames stack;
        /// The frames of libraries that come before those.
        symbols::Frames library_frames;
        /// The C or C++ library keeps them on purpose, as it does the buffer of stdout.
        bool is_runtime = false;
        /// Of leaks.
        std::vector<const Process*> processes = {};
    };
    struct Site {
        /// The user's own line; null for allocations without a stack.
        const symbols::Frame* frame = nullptr;
        uint64_t allocations = 0;
        uint64_t bytes = 0;
        uint64_t live_bytes = 0;
    };

    Use total;
    uint64_t frees = 0;
    uint64_t live_blocks = 0;
    HeapTracker::Anomalies anomalies;
    /// The highest peak first. A block counts for the thread that allocated it.
    std::vector<std::pair<const Process*, Use>> processes;
    std::vector<std::pair<const Thread*, Use>> threads;
    /// Each is largest first, but the runtime's leaks come last, and only the largest holders are listed.
    std::vector<Group> leaks;
    std::vector<Group> peak_holders;
    /// Most allocations first.
    std::vector<Site> sites;
};

struct FunctionReport {
    struct Function {
        const symbols::Frame* frame = nullptr;
        /// Time in a recursive call counts once.
        uint64_t total_time = 0;
        uint64_t self_time = 0;
        /// One for each call.
        Distribution durations = {};
    };
    /// The calls with one stack, in all threads.
    struct Node {
        /// An index of `functions`.
        uint32_t function = 0;
        /// Zero for an outermost call. The parent is the nearest earlier node with one less.
        uint32_t depth = 0;
        uint64_t calls = 0;
        uint64_t total_time = 0;
        uint64_t self_time = 0;
    };

    /// Most self time first.
    std::vector<Function> functions;
    /// Depth first, and the longest of siblings first. It is flat, because recursion makes it deep.
    std::vector<Node> tree;
    uint64_t calls = 0;
    /// Of the outermost calls, which is also the sum of all self times.
    uint64_t total_time = 0;
    CallTracker::Repairs repairs;
};

struct LockReport {
    struct Use {
        uint64_t acquisitions = 0;
        /// Acquisitions for which another thread had to unlock first.
        uint64_t contentions = 0;
        uint64_t failures = 0;
        uint64_t wait_time = 0;
        uint64_t longest_wait = 0;
        uint64_t hold_time = 0;
        uint64_t longest_hold = 0;
    };
    struct Site {
        /// The user's own line; null without the `ip` context.
        const symbols::Frame* frame = nullptr;
        Use use = {};
    };
    struct Mutex {
        const Process* process = nullptr;
        uint64_t address = 0;
        /// Of the global variable that it is, or is in; otherwise empty.
        std::string name;
        Use use = {};
        std::vector<Site> sites = {};
    };
    /// A thread that was still waiting at the end, as in a deadlock.
    struct BlockedThread {
        const Thread* thread = nullptr;
        const symbols::Frame* site = nullptr;
        int64_t since = 0;
        /// An index of `locks`.
        size_t lock = 0;
        /// Null if unknown.
        const Thread* holder = nullptr;
        const symbols::Frame* holder_site = nullptr;
    };

    /// All lists are longest wait first.
    std::vector<Mutex> locks;
    std::vector<Site> sites;
    std::vector<BlockedThread> blocked_threads;
    Use total;
    Distribution waits;
    Distribution holds;
};

struct RangeReport {
    struct Instance {
        uint64_t duration = 0;
        int64_t begin = 0;
        const Thread* thread = nullptr;
        /// The context that has the thread's id, such as "vtid". Empty if there is none, or if another thread
        /// ended the range.
        std::string thread_context = {};
        /// The first few numbers and strings of the event that began it, by name. Long strings are cut short.
        std::vector<std::pair<std::string, std::variant<int64_t, uint64_t, double, std::string>>> fields = {};
    };
    struct Kind {
        std::string name;
        /// Of those with both ends in the trace.
        Distribution durations = {};
        uint64_t unfinished = 0;
        uint64_t stray_ends = 0;
        /// Slowest first.
        std::vector<Instance> slowest = {};
    };

    /// Most time first.
    std::vector<Kind> ranges;
};

struct EventReport {
    struct Values {
        double min = 0;
        double max = 0;
        double mean = 0;
        double last = 0;
    };
    struct Kind {
        std::string name;
        uint64_t count = 0;
        int64_t first = 0;
        int64_t last = 0;
        /// For each step of time.
        std::vector<uint64_t> counts = {};
        /// Of a counter.
        std::optional<Values> values = {};
    };

    /// Most frequent first.
    std::vector<Kind> kinds;
    std::vector<uint64_t> counts;
    /// Most events first.
    std::vector<const Thread*> threads;
};

/// Something that puts figures in doubt.
struct Caveat {
    /// None if it is about the whole trace.
    std::optional<Subject> subject;
    std::string text;
};

struct Report {
    const Pass* pass = nullptr;
    uint64_t event_count = 0;
    TimeSteps steps;
    /// Losses first.
    std::vector<Caveat> caveats = {};
    std::vector<symbols::Problem> symbol_problems = {};

    // Each is there if it was asked for and the trace has its events.
    std::optional<MemoryReport> memory = {};
    std::optional<FunctionReport> functions = {};
    std::optional<LockReport> locks = {};
    std::optional<RangeReport> ranges = {};
    std::optional<EventReport> events = {};
};

/// Runs `walk` once, for `others` too. Without a subject it answers whatever the trace can; with one that the
/// trace cannot answer, it throws an Error that says what to record.
Report make_report(Pass& pass, std::optional<Subject> subject, const std::vector<Observer*>& others = {});

}  // namespace furrow::analysis
