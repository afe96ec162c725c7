#include "analysis/trackers/call_tracker.hpp"

#include <algorithm>

namespace furrow::analysis {
namespace {

/// In nanoseconds: no fork() is quicker.
constexpr uint64_t shortest_fork = 20'000;
constexpr size_t kept_pauses = 16;
constexpr size_t deepest_pause = 256;
/// How many processes, and how many threads of each, are considered as the parent of a child.
constexpr size_t max_candidates = 32;
/// In bytes. A call site further from a function's start is not in it.
constexpr uint64_t largest_function = 1 << 20;
constexpr uint64_t search_allowance = 64;

}  // namespace

[[gnu::always_inline]] inline void CallTracker::push(Stack& stack, const Frame& frame) {
    // Member by member: a copy of the whole would wait for the stores that have just made it.
    Frame& top = stack.frames.emplace_back();
    top.address = frame.address;
    top.call_site = frame.call_site;
    top.call.function = frame.call.function;
    top.call.begin = frame.call.begin;
    top.call.is_inherited = frame.call.is_inherited;
    top.call.lacks_entry = frame.call.lacks_entry;
    top.call.earlier_time = frame.call.earlier_time;
    top.call.left_out = stack.waited;
    for (Observer* observer : observers_) observer->call_began(*stack.thread, top.call);
}

[[gnu::always_inline]] inline void CallTracker::pop(Stack& stack, int64_t time, Call::End end) {
    Call& call = stack.frames.back().call;
    call.end = end;
    call.left_out = std::min(stack.waited - call.left_out, elapsed(call.begin, time));
    for (Observer* observer : observers_) observer->call_ended(*stack.thread, call, time);
    stack.frames.pop_back();
}

void CallTracker::unwind(Stack& stack, size_t depth, int64_t time) {
    for (; stack.frames.size() > depth; ++repairs_.unwound) pop(stack, time, Call::End::unwound);
}

/// How many frames there are up to and including the innermost that matches; zero if none does.
template <typename Matches>
size_t CallTracker::depth_of(const Stack& stack, Matches matches) {
    search_credit_ += search_allowance;
    const size_t size = stack.frames.size();
    const size_t reach = std::min<uint64_t>(size, search_credit_);
    for (size_t depth = size; depth > size - reach; --depth) {
        if (matches(stack.frames[depth - 1])) return depth;
    }
    search_credit_ -= reach;
    return 0;
}

void CallTracker::note_pause(Stack& stack) {
    if (stack.frames.empty() || stack.frames.size() > deepest_pause) return;
    Pause& pause = element(stack.pauses, stack.pause_count++ % kept_pauses);
    pause.begin = stack.latest;
    pause.frames = stack.frames;
}

/// The trace has no event for fork(), and the parent may have moved on before the child writes anything. So
/// this takes, of the places where a relative has paused, the one that best explains the child's first event.
const std::vector<CallTracker::Frame>* CallTracker::find_inheritance(const Process& process,
                                                                     uint64_t function, uint64_t call_site,
                                                                     bool is_entry) {
    const std::vector<Frame>* best = nullptr;
    // The distance from the function to the call site, and how long before the child the pause began.
    std::pair<uint64_t, uint64_t> best_rank{largest_function, 0};
    const auto consider = [&](const std::vector<Frame>& frames, int64_t begin) {
        // Without address randomization, another run of the program looks like a child, until it enters
        // main().
        if (frames.empty() || frames.size() > deepest_pause || begin > process.begin ||
            (is_entry && call_site == 0 && function == frames[0].address))
            return;
        const Frame& top = frames.back();
        uint64_t distance = 0;
        if (is_entry && call_site != 0 && call_site != top.call_site) distance = call_site - top.address;
        if (!is_entry && function != 0 && function != top.address) distance = largest_function;
        if (is_entry && function == frames[0].address && call_site == frames[0].call_site)
            distance = largest_function;
        if (const std::pair rank(distance, elapsed(begin, process.begin)); rank < best_rank) {
            best_rank = rank;
            best = &frames;
        }
    };
    std::vector<uint32_t> relatives = element(programs_, process.forked_from->number).offspring;
    relatives.push_back(process.forked_from->number);
    for (const uint32_t relative : relatives) {
        const std::vector<uint32_t>& threads = programs_[relative].threads;
        for (size_t index = 0; index < std::min(threads.size(), max_candidates); ++index) {
            const Stack& stack = stacks_[threads[index]];
            consider(stack.frames, stack.latest);
            for (const Pause& pause : stack.pauses) consider(pause.frames, pause.begin);
        }
    }
    return best;
}

void CallTracker::start(Stack& stack, const Thread& thread, uint64_t function, uint64_t call_site,
                        bool is_entry, int64_t time) {
    Process& process = *thread.process;
    stack.thread = &thread;
    stack.begin = thread.begin;
    stack.latest = time;
    std::vector<Frame> frames;
    if (earlier_ != nullptr && thread.number < earlier_->stacks_.size()) {
        const std::vector<Frame>& open = earlier_->stacks_[thread.number].open_at_start;
        frames.assign(open.rbegin(), open.rend());
        repairs_.open_at_start += frames.size();
    }
    const bool is_first = element(programs_, process.number).threads.empty();
    if (process.forked_from != nullptr && is_first && (!thread.tid || thread.tid == process.pid)) {
        if (const std::vector<Frame>* inherited = find_inheritance(process, function, call_site, is_entry)) {
            for (const Frame& frame : *inherited)
                frames.push_back({frame.address, frame.call_site, {frame.call.function, thread.begin, true}});
        }
        std::vector<uint32_t>& offspring = programs_[process.forked_from->number].offspring;
        if (offspring.size() == max_candidates) offspring.erase(offspring.begin());
        offspring.push_back(process.number);
    }
    programs_[process.number].threads.push_back(thread.number);
    for (const Frame& frame : frames) push(stack, frame);
}

[[gnu::always_inline]] inline CallTracker::Stack& CallTracker::stack_of(const Thread& thread,
                                                                        uint64_t function, uint64_t call_site,
                                                                        bool is_entry, int64_t time) {
    Stack& stack = element(stacks_, thread.number);
    if (stack.thread == nullptr) [[unlikely]]
        start(stack, thread, function, call_site, is_entry, time);
    if (elapsed(stack.latest, time) >= shortest_fork) [[unlikely]]
        note_pause(stack);
    stack.latest = std::max(stack.latest, time);
    return stack;
}

CallTracker::Edge& CallTracker::learn(Process& process, uint64_t function, uint64_t call_site) {
    Edge& edge = programs_[process.number].edges[{function, call_site}];
    edge = {process.addresses.id_at(function), process.addresses.generation(), 0, {}, 0};
    called_functions_.insert(edge.function);
    if (call_site == 0) return edge;
    const symbols::Location site = process.addresses.locate(call_site - 1);
    if (site.module != locations_[edge.function].module) return edge;
    if (const std::optional<uint64_t> offset = symbolizer_.offset_in_function(site))
        edge.caller = call_site - 1 - *offset;
    return edge;
}

/// After longjmp(), the next call comes from a function that is not the innermost. So do those of an inlined
/// function, but that has the call site of the frame that it is in.
void CallTracker::unwind_to_caller(Stack& stack, Edge& edge, uint64_t function, uint64_t call_site,
                                   int64_t time) {
    const std::vector<Frame>& frames = stack.frames;
    if (call_site == frames.back().call_site) {
        if (function != frames.back().address) return;
        if (!edge.is_never_inlined_in_itself)
            edge.is_never_inlined_in_itself =
                symbolizer_.is_never_inlined_in_itself(locations_[edge.function]);
        if (!*edge.is_never_inlined_in_itself) return;
    }
    size_t depth = depth_of(stack, [&](const Frame& frame) { return frame.address == edge.caller; });
    if (depth == 0) return;
    const uint64_t host_site = frames[depth - 1].call_site;
    while (depth < frames.size() && frames[depth].call_site == host_site) ++depth;
    while (depth < frames.size() && frames[depth].call_site == call_site && frames[depth].address != function)
        ++depth;
    unwind(stack, depth, time);
}

/// Code from clang leaves a function by an exception without a trace. If that function was inlined in the one
/// that catches, only the debug information shows that the next call is not within it.
[[gnu::noinline]] void CallTracker::unwind_inlined(Stack& stack, Edge& edge, uint64_t function,
                                                   uint64_t call_site, int64_t time) {
    constexpr size_t deepest_inlining = 256;
    const std::vector<Frame>& frames = stack.frames;
    Process& process = *stack.thread->process;
    WordMap<WordPair, bool>& misfits = programs_[process.number].misfits;
    const bool is_inlined = call_site == frames.back().call_site;
    size_t host = frames.size() - 1;
    while (host > 0 && frames[host - 1].call_site == frames.back().call_site &&
           frames.size() - host < deepest_inlining)
        --host;
    while (frames.size() > host + 1) {
        const uint64_t parent = frames.back().address;
        const WordPair key{is_inlined ? function ^ frames[host].address << 16U : call_site, parent};
        const auto at = [&](uint64_t address) { return process.addresses.locate(address); };
        const auto is_misfit = [&] {
            return is_inlined
                       ? symbolizer_.is_inlined_outside(at(frames[host].address), at(parent), at(function))
                       : symbolizer_.is_call_outside(at(call_site - 1), at(parent));
        };
        auto known = misfits.find(key);
        if (known == misfits.end()) known = misfits.emplace(key, is_misfit()).first;
        if (!known->second) {
            edge.fitting_parent = parent;
            return;
        }
        unwind(stack, frames.size() - 1, time);
    }
}

void CallTracker::enter(const Thread& thread, uint64_t function, uint64_t call_site, int64_t time) {
    Stack& stack = stack_of(thread, function, call_site, true, time);
    Process& process = *thread.process;
    WordMap<WordPair, Edge>& edges = programs_[process.number].edges;
    auto found = edges.find({function, call_site});
    const bool is_known = found != edges.end() && found->second.generation == process.addresses.generation();
    Edge& edge = is_known ? found.value() : learn(process, function, call_site);
    if (edge.caller != 0 && !stack.frames.empty() && edge.caller != stack.frames.back().address)
        unwind_to_caller(stack, edge, function, call_site, stack.latest);
    if (const std::vector<Frame>& frames = stack.frames;
        edge.caller != 0 && frames.size() > 1 && frames.back().call_site == frames.end()[-2].call_site &&
        frames.back().address != edge.fitting_parent)
        unwind_inlined(stack, edge, function, call_site, stack.latest);
    // Each frame adds to the budget, so that one search can always pass over it.
    ++search_credit_;
    push(stack, {function, call_site, {edge.function, stack.latest}});
}

void CallTracker::leave_unexpectedly(Stack& stack, uint64_t function, uint64_t call_site, int64_t time) {
    size_t depth = depth_of(
        stack, [&](const Frame& frame) { return frame.address == function && frame.call_site == call_site; });
    if (depth == 0) depth = depth_of(stack, [&](const Frame& frame) { return frame.address == function; });
    if (depth > 0) {
        unwind(stack, depth, time);
        return pop(stack, time);
    }
    // After a loss, the entry is more likely lost than older than the trace.
    if (function == 0 || !stack.frames.empty() || first_loss_ < time || earlier_ != nullptr) {
        ++repairs_.stray_exits;
        return;
    }
    Process& process = *stack.thread->process;
    const Call call{.function = process.addresses.id_at(function),
                    .begin = stack.begin,
                    .lacks_entry = true,
                    .left_out = std::min(stack.waited, elapsed(stack.begin, time))};
    stack.open_at_start.push_back({function, call_site, call});
    ++repairs_.open_at_start;
    for (Observer* observer : observers_) {
        observer->call_was_open(*stack.thread, call);
        observer->call_ended(*stack.thread, call, time);
    }
}

void CallTracker::leave(const Thread& thread, uint64_t function, uint64_t call_site, int64_t time) {
    Stack& stack = stack_of(thread, function, call_site, false, time);
    if (!stack.frames.empty() && (function == 0 || (function == stack.frames.back().address &&
                                                    call_site == stack.frames.back().call_site))) [[likely]]
        return pop(stack, stack.latest);
    leave_unexpectedly(stack, function, call_site, stack.latest);
}

void CallTracker::suspend(const Thread& thread, uint64_t id, int64_t time) {
    Stack& stack = element(stacks_, thread.number);
    if (stack.thread == nullptr) return;
    stack.latest = std::max(stack.latest, time);
    // A stack that was given up may have had the same id.
    std::vector<Frame>& suspended = programs_[thread.process->number].suspended[id];
    const std::vector<Frame> abandoned = std::exchange(suspended, stack.frames);
    for (Frame& frame : suspended) {
        const uint64_t duration = elapsed(frame.call.begin, stack.latest);
        frame.call.earlier_time += duration - std::min(stack.waited - frame.call.left_out, duration);
    }
    while (!stack.frames.empty()) {
        stack.frames.back().call.is_suspended = true;
        pop(stack, stack.latest);
    }
    reopen(stack, abandoned, stack.latest);
    unwind(stack, 0, stack.latest);
}

void CallTracker::reopen(Stack& stack, const std::vector<Frame>& frames, int64_t time) {
    for (Frame frame : frames) {
        frame.call.begin = time;
        push(stack, frame);
    }
}

void CallTracker::resume(const Thread& thread, uint64_t id, int64_t time) {
    Stack& stack = stack_of(thread, 0, 0, false, time);
    // The stack that the thread was on has been left for good.
    unwind(stack, 0, stack.latest);
    if (const auto entry = programs_[thread.process->number].suspended.extract(id))
        reopen(stack, entry.mapped(), stack.latest);
}

void CallTracker::leave_out(const Thread& thread, uint64_t nanoseconds) {
    if (Stack& stack = element(stacks_, thread.number); stack.thread != nullptr) stack.waited += nanoseconds;
}

void CallTracker::note_cut(const Thread& thread, uint64_t function) {
    cut_functions_.insert(thread.process->addresses.id_at(function));
}

std::set<LocationId> CallTracker::cut_functions() const {
    std::set<LocationId> called;
    std::ranges::set_intersection(cut_functions_, called_functions_, std::inserter(called, called.end()));
    return called;
}

void CallTracker::finish(const Thread& thread, int64_t time) {
    Stack& stack = element(stacks_, thread.number);
    stack.latest = std::max(stack.latest, time);
    for (; !stack.frames.empty(); ++repairs_.open_at_end) pop(stack, stack.latest, Call::End::unfinished);
}

void CallTracker::finish(const Process& process) {
    if (process.number >= programs_.size()) return;
    Program& program = programs_[process.number];
    for (const uint32_t thread : program.threads) finish(*stacks_[thread].thread, process.end);
    // Calls that were never resumed get a last part of no length, so that they count.
    for (const auto& [id, frames] : std::exchange(program.suspended, {})) {
        Stack& stack = stacks_[program.threads[0]];
        reopen(stack, frames, stack.latest);
        finish(*stack.thread, stack.latest);
    }
    program.edges = {};
    program.misfits = {};
}

}  // namespace furrow::analysis
