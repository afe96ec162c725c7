#pragma once

#include <deque>
#include <functional>

#include "analysis/model/address_space.hpp"
#include "analysis/model/origins.hpp"
#include "analysis/model/vocabulary.hpp"

namespace furrow::analysis {

/// One program in one process: after exec(), or when its id is used again, there is a new Process.
struct Process {
    /// Processes are numbered from zero, in the order of their first events.
    uint32_t number = 0;
    /// If the trace has no process ids, one Process stands for all of its processes.
    std::optional<uint64_t> pid;
    /// The inode number, if the trace has the pid_ns context.
    std::optional<uint64_t> pid_namespace;
    std::string host;
    /// A prefix for its name: "north: " if the traces are of several hosts, and "pid_ns 4026532201: "
    /// once another namespace has shown the same id. Mostly empty.
    std::string label;
    /// Empty if unknown, as is the path of the executable.
    std::string name = {};
    std::string executable = {};
    /// The time of its first event.
    int64_t begin = 0;
    /// The earliest process that has the same modules at the same addresses, and so must be an ancestor by
    /// fork(). Null if there is none.
    const Process* forked_from = nullptr;
    /// Whether another program has taken its id.
    bool is_replaced = false;
    /// Whether the trace has shown that it has exited, was killed or has called exec(). Its other threads and
    /// its last exit handlers may still have events.
    bool has_ended = false;
    /// See Origins.
    uint32_t origin = 0;
    AddressSpace addresses;
    /// The time of its latest event. It has a cache line of its own, because the BatchQueue's thread reads
    /// the other members.
    alignas(64) int64_t end = 0;
};

struct Thread {
    /// From zero, in the order in which they are met in any process.
    uint32_t number = 0;
    Process* process = nullptr;
    /// If the trace has no thread ids, one Thread stands for all the threads of its process.
    std::optional<uint64_t> tid;
    std::string name = {};
    int64_t begin = 0;
    /// The time of the event before the current one. These members change with each event, so they have a
    /// cache line of their own.
    alignas(64) int64_t previous = 0;
    int64_t end = 0;
    uint64_t events = 0;
    /// Those of them that are outside the selection.
    uint64_t unselected_events = 0;

    uint64_t selected_events() const { return events - unselected_events; }
};

/// Finds the process and the thread of each event, and follows what each process has mapped. Events must come
/// in the order of time.
class Processes {
public:
    struct Listener {
        /// Called at the first event of a process or thread, and whenever its name changes.
        std::function<void(const Process&)> process_described = [](const Process&) {};
        std::function<void(const Thread&)> thread_described = [](const Thread&) {};
        std::function<void(const Process&)> process_replaced = [](const Process&) {};
        /// Called when Process::has_ended changes. An exec() that fails takes it back.
        std::function<void(const Process&, int64_t)> process_ended = [](const Process&, int64_t) {};
        std::function<void(const Thread&, int64_t)> thread_ended = [](const Thread&, int64_t) {};
        /// Called before any change other than to the times and counts of events, so that a second thread can
        /// be stopped first.
        std::function<void()> about_to_change = [] {};
    };

    /// `earlier` is what an earlier pass over the same events has left, or null. In a trace that
    /// `tells_of_names`, a thread without an event for its name has that of its program.
    Processes(LocationTable& locations, Listener listener, Processes* earlier = nullptr,
              bool labels_hosts = false, bool tells_of_names = false)
        : locations_(locations),
          listener_(std::move(listener)),
          earlier_(earlier),
          labels_hosts_(labels_hosts),
          tells_of_names_(tells_of_names) {}
    Processes(const Processes&) = delete;

    /// Must see every event.
    [[gnu::always_inline]] Thread& take(const ctf::Event& event, const Binding& binding, int64_t time) {
        const uint64_t pid = binding.pid.read(event, unknown);
        const uint64_t tid = binding.tid.read(event, unknown);
        const Recent& recent = element(recent_, event.stream->number);
        Thread* thread = recent.thread;
        if (tid != recent.tid || pid != recent.pid || recent.generation != generation_ ||
            binding.pid_namespace != nullptr) [[unlikely]]
            thread = &switch_thread(event, binding, pid, tid, time);
        if (describes_process(binding.role)) [[unlikely]] {
            if (is_aside(binding.role)) return take_aside(*thread, event, binding, time);
            thread = &describe(*thread, event, binding, time);
        }
        if (binding.thread_name != nullptr) {
            const std::string_view name = event.field(*binding.thread_name).text(scratch_);
            if (name != thread->name) rename(*thread, name);
        }
        ++thread->events;
        thread->previous = std::exchange(thread->end, time);
        thread->process->end = time;
        return *thread;
    }

    /// Null if it has had no event.
    const Thread* find(const Process& process, uint64_t tid) const {
        const auto found = threads_by_id_.find({process.number, tid});
        return found != threads_by_id_.end() ? found->second : nullptr;
    }

    /// Whether Furrow has repeated the state dump of a process whose own is not in the trace.
    bool starts_with_repeats() const { return starts_with_repeats_; }

    /// Indexed by number. References to the elements stay valid.
    const std::deque<Process>& processes() const { return processes_; }
    const std::deque<Thread>& threads() const { return threads_; }

private:
    static constexpr uint64_t unknown = UINT64_MAX;

    struct Recent {
        uint64_t pid = 0;
        uint64_t tid = 0;
        uint64_t generation = 0;
        Thread* thread = nullptr;
    };
    /// The state of one process id in one trace. It outlasts an exec().
    struct Slot {
        Process* process = nullptr;
        uint64_t executable_base = 0;
        /// The executables that it has run before, by base and path.
        std::set<std::pair<uint64_t, std::string>> former = {};
        /// The name with which its program started.
        std::string first_name = {};
        /// Between a call of exec() and the next program's first event.
        bool is_executing = false;
        // These describe the latest state dump.
        bool is_dumping = false;
        bool has_shown_executable = false;
        bool repeats_former = false;
        int64_t shown_at = 0;
        std::string dumped_name = {};
        std::vector<uint64_t> dumped_bases = {};
    };
    /// The processes with one id on one host.
    struct SamePid {
        /// Those without a label yet. They are all in one PID namespace.
        std::vector<Process*> unlabelled;
        bool span_namespaces = false;
    };

    Thread& find_thread(const ctf::Event& event, const Binding& binding, WordPair ids, int64_t time);
    Thread& switch_thread(const ctf::Event& event, const Binding& binding, uint64_t pid, uint64_t tid,
                          int64_t time);
    Thread& thread_in(Process& process, uint64_t tid, int64_t time);
    Process& add_process(Slot& slot, uint32_t origin, std::optional<uint64_t> pid,
                         std::optional<uint64_t> pid_namespace, std::string host, std::string name,
                         int64_t time);
    void label_by_namespace(Process& process);
    void rename(Thread& thread, std::string_view name);
    void rename(Process& process, std::string_view name);

    Thread& take_aside(Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    void set_ended(Process& process, bool has_ended, int64_t time);
    /// Returns the event's thread, which is a new one if the event shows an exec().
    Thread& describe(Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    void take_dumped_module(Slot& slot, AddressSpace::Mapping mapping, int64_t time);
    void replace_process(Slot& slot, int64_t time);
    void end_dump(Slot& slot);

    LocationTable& locations_;
    Listener listener_;
    Processes* earlier_;
    bool labels_hosts_;
    bool tells_of_names_;
    std::deque<Process> processes_;
    std::deque<Thread> threads_;
    /// Changes when a process is replaced.
    uint64_t generation_ = 1;
    /// By stream.
    std::vector<Recent> recent_;
    Origins origins_;
    /// By origin.
    std::vector<uint64_t> first_namespaces_;
    /// By origin, namespace and id.
    std::map<std::tuple<uint32_t, uint64_t, uint64_t>, Slot> slots_;
    /// By process.
    std::vector<Slot*> slots_of_processes_;
    /// By origin and process id, then thread id.
    WordMap<WordPair, Thread*> quick_threads_;
    /// By process and id.
    WordMap<WordPair, Thread*> threads_by_id_;
    /// By host, executable, its base, and the highest base.
    std::map<std::tuple<std::string, std::string, uint64_t, uint64_t>, const Process*> families_;
    std::map<std::pair<std::string, std::optional<uint64_t>>, SamePid> same_pids_;
    std::string scratch_;
    bool starts_with_repeats_ = false;
};

}  // namespace furrow::analysis
