#include "analysis/trackers/history_tracker.hpp"

#include <numeric>

#include "shm/doorbell.hpp"

namespace furrow::analysis {
namespace {

using shm::SampledFrame;

constexpr uint64_t deepest_profile_stack = 256;

void add_span(ThreadHistory& history, int64_t begin, int64_t end, ThreadState state) {
    if (!history.spans.empty()) begin = std::max(begin, history.spans.back().end);
    if (begin < end && state != ThreadState::unknown) history.spans.push_back({begin, end, state});
}

std::string text_of(const ctf::Event& event, const FieldReader& field) {
    std::string scratch;
    return std::string(event.field(*field).text(scratch));
}

/// A trace can hold any number.
int64_t before(int64_t time, uint64_t duration) {
    return static_cast<int64_t>(static_cast<uint64_t>(time) - std::min<uint64_t>(duration, elapsed(0, time)));
}

}  // namespace

HistoryTracker::Progress& HistoryTracker::progress_of(const Thread& thread) {
    Progress*& known = element(known_threads_, thread.number);
    if (known != nullptr) return *known;
    const Process& process = *thread.process;
    ThreadHistory*& history = histories_.by_id[{process.host, thread.tid.value_or(0)}];
    if (history == nullptr) history = &histories_.threads.emplace_back();
    history->thread = &thread;
    history->process =
        processes_.try_emplace({process.host, process.pid.value_or(0)}, processes_.size()).first->second;
    return *(known = &progress_.try_emplace(history, Progress{history}).first->second);
}

LocationId HistoryTracker::named_location(const char* name) {
    return locations_.intern(
        symbols::Location{locations_.intern(symbols::Module{.path = "", .function = name})});
}

LocationId HistoryTracker::location_of(Process& process, uint64_t frame) {
    if (frame == SampledFrame::gap) return named_location(symbols::missing_frames_name);
    if (frame == SampledFrame::kernel) return named_location(symbols::kernel_name);
    if ((frame & SampledFrame::in_binary) == 0) return process.addresses.id_at(frame);
    const auto binary = binaries_.find({process.origin, SampledFrame::binary_of(frame)});
    const uint64_t offset = SampledFrame::offset_of(frame);
    return binary == binaries_.end() ? named_location(symbols::missing_frames_name)
                                     : locations_.intern(symbols::Location{binary->second, offset, offset});
}

StackNumber HistoryTracker::stack_of(const Thread& thread, const ctf::Event& event, const Binding& binding) {
    const uint64_t id = binding.stack_id.read(event);
    Process& process = *thread.process;
    const WordPair key{id, uint64_t{process.number} << 32U | process.addresses.generation()};
    if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
    if (binding.has_stack(event)) {
        const ctf::Field addresses = event.field(*binding.stack);
        std::vector<uint64_t>& frames = definitions_[id];
        frames.resize(std::min(addresses.size(), deepest_profile_stack));
        for (size_t place = 0; place < frames.size(); ++place)
            frames[place] = addresses.element(place).bits();
    }
    const auto definition = definitions_.find(id);
    if (definition == definitions_.end()) return 0;
    about_to_change_();
    std::vector<LocationId> ids;
    for (const uint64_t frame : definition->second) ids.push_back(location_of(process, frame));
    return numbers_[key] = stacks_.intern(std::move(ids));
}

bool HistoryTracker::has_gap(const Progress& own, const ctf::Event& event, ctf::TimeRange time) const {
    return coverage_.has_gaps() && time.begin < time.end &&
           (coverage_.first_gap(own.stream, time) || coverage_.first_gap(event.stream->number, time));
}

// A thread goes off the processor only from running, and back only to that. Any other pair has lost what was
// between.
void HistoryTracker::set_state(Progress& own, ThreadState state, const ctf::Event& event, int64_t time) {
    const bool is_whole = (own.state == ThreadState::running || state == ThreadState::running ||
                           state == ThreadState::unknown) &&
                          own.since >= dropped_at_ && !has_gap(own, event, {own.since, time});
    if (is_whole) add_span(*own.history, own.since, time, own.state);
    own.state = state;
    own.since = time;
    own.stream = event.stream->number;
}

// The totals say how the time since the last ones divides, but not in which order. The thread was running at
// a tick, and a wait has just ended at any other reading that follows one.
void HistoryTracker::take_usage(Progress& own, const Usage& now, const ctf::Event& event) {
    histories_.is_from_timers = true;
    const std::optional<Usage> former = std::exchange(own.usage, now);
    const bool is_whole =
        former && now.cpu_time >= former->cpu_time && !has_gap(own, event, {former->time, now.time});
    own.stream = event.stream->number;
    if (!is_whole) {
        own.sampled_cpu_time = now.cpu_time;
        return;
    }
    ThreadHistory& history = *own.history;
    const uint64_t passed = elapsed(former->time, now.time);
    const uint64_t blocks = now.blocks - former->blocks;
    const bool has_switched = blocks != 0 || now.preemptions != former->preemptions;
    const uint64_t running = has_switched ? std::min(now.cpu_time - former->cpu_time, passed) : passed;
    const bool has_waited = blocks != 0 && !history.waits.empty() && history.waits.back().end > former->time;
    const uint64_t waited =
        has_waited ? std::min(passed - running, elapsed(history.waits.back().begin, history.waits.back().end))
                   : 0;
    const int64_t wait_begin = before(now.time, waited);
    const bool was_preempted = now.preemptions != former->preemptions && blocks <= (has_waited ? 1U : 0U);
    add_span(history, former->time, before(wait_begin, running),
             was_preempted ? ThreadState::preempted : ThreadState::blocked);
    add_span(history, before(wait_begin, running), wait_begin, ThreadState::running);
    add_span(history, wait_begin, now.time, ThreadState::blocked);
}

void HistoryTracker::take_binary(const Process& process, const ctf::Event& event, const Binding& binding,
                                 int64_t time) {
    about_to_change_();
    symbols::Module module{.path = text_of(event, binding.name),
                           .build_id = text_of(event, binding.build_id),
                           .size = binding.size.read(event),
                           .is_position_independent = binding.is_position_independent.read(event) != 0};
    if (module.build_id.empty()) module.seen_at = time;
    binaries_[{process.origin, binding.key.read(event)}] = locations_.intern(module);
}

void HistoryTracker::take_jit_symbol(Process& process, const ctf::Event& event, const Binding& binding) {
    about_to_change_();
    const uint64_t address = binding.address.read(event);
    if (const symbols::Module* there = process.addresses.locate(address).module;
        there == nullptr || !there->function.empty())
        process.addresses.map(
            {address,
             binding.size.read(event),
             {.path = symbols::generated_code_name, .function = text_of(event, binding.name)}});
}

void HistoryTracker::take(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time,
                          bool is_chosen) {
    Process& process = *thread.process;
    if (binding.role == Role::profile_binary) return take_binary(process, event, binding, time);
    if (binding.role == Role::jit_symbol) return take_jit_symbol(process, event, binding);
    if (binding.role == Role::profile_loss) {
        histories_.dropped += binding.count.read(event);
        dropped_at_ = time;
        return;
    }
    Progress& own = progress_of(thread);
    ThreadHistory& history = *own.history;
    history.is_chosen |= is_chosen;
    const auto read_wait = [&] {
        const uint64_t kind = binding.kind.read(event);
        const uint64_t object = binding.address.read(event);
        if (object != 0) about_to_change_();
        return Wait{
            .begin = before(time, binding.duration.read(event)),
            .end = time,
            .kind = kind < std::size(shm::awaited_names) ? static_cast<Awaited>(kind) : Awaited::other,
            .has_timed_out = binding.value.read(event) != 0,
            .stack = stack_of(thread, event, binding),
            .owner = static_cast<uint32_t>(binding.owner.read(event)),
            .object = object != 0 ? process.addresses.locate(object) : symbols::Location(),
            .target = std::exchange(own.target, nullptr)};
    };
    switch (binding.role) {
        case Role::thread_state: {
            const uint64_t state = binding.kind.read(event);
            return set_state(own,
                             state < std::size(shm::thread_state_names) ? static_cast<ThreadState>(state)
                                                                        : ThreadState::unknown,
                             event, time);
        }
        case Role::sample:
            // A snapshot or a chunk may begin after the thread has started to run.
            if (own.state == ThreadState::unknown) set_state(own, ThreadState::running, event, time);
            return history.samples.push_back({time, stack_of(thread, event, binding),
                                              static_cast<uint32_t>(binding.duration.read(event)),
                                              is_chosen});
        case Role::usage: {
            const uint64_t cpu_time = binding.duration.read(event);
            take_usage(own, {time, cpu_time, binding.count.read(event), binding.value.read(event)}, event);
            if (binding.stack_id == nullptr) return;
            const uint64_t weight =
                cpu_time - std::min(cpu_time, std::exchange(own.sampled_cpu_time, cpu_time));
            return history.samples.push_back({time, stack_of(thread, event, binding),
                                              static_cast<uint32_t>(std::min<uint64_t>(weight, UINT32_MAX)),
                                              is_chosen});
        }
        case Role::wait_target:
            own.target = &*histories_.targets.insert(text_of(event, binding.name)).first;
            return;
        case Role::wait: return history.waits.push_back(read_wait());
        case Role::blocked_call: return own.looks.push_back(read_wait());
        case Role::wake:
            return histories_.wakes[{history.process, binding.address.read(event)}].push_back(
                {time, &history, stack_of(thread, event, binding)});
        default: return;
    }
}

// The helper knows more of a call than the sampler sees, so its waits come first.
void HistoryTracker::assign_waits(Progress& own) const {
    ThreadHistory& history = *own.history;
    if (history.spans.empty()) {
        for (const Wait& wait : history.waits) add_span(history, wait.begin, wait.end, ThreadState::blocked);
    }
    // A thread that runs gets ticks, so one that has been seen blocked since its last has hardly run.
    if (own.usage && !own.looks.empty() &&
        !(coverage_.has_gaps() && own.usage->time < own.looks.back().end &&
          coverage_.first_gap(own.stream, {own.usage->time, own.looks.back().end})))
        add_span(history, own.usage->time, own.looks.back().end, ThreadState::blocked);
    const size_t recorded = history.waits.size();
    size_t next = 0;
    auto look = own.looks.begin();
    for (StateSpan& span : history.spans) {
        if (span.state == ThreadState::running) continue;
        const int64_t middle = std::midpoint(span.begin, span.end);
        while (next < recorded && history.waits[next].end < middle) ++next;
        while (look != own.looks.end() && look->end < span.begin) ++look;
        if (next < recorded && history.waits[next].begin <= middle) {
            span.wait = static_cast<uint32_t>(next);
        } else if (span.state == ThreadState::blocked && look != own.looks.end() && look->end <= span.end) {
            span.wait = static_cast<uint32_t>(history.waits.size());
            Wait& wait = history.waits.emplace_back(*look);
            wait.begin = span.begin;
            wait.end = span.end;
        }
    }
}

void HistoryTracker::finish(ctf::TimeRange known) {
    for (auto& entry : progress_) {
        Progress& own = entry.second;
        if (own.since >= dropped_at_ && !(coverage_.has_gaps() && own.since < known.end &&
                                          coverage_.first_gap(own.stream, {own.since, known.end})))
            add_span(*own.history, own.since, known.end, own.state);
        assign_waits(own);
        std::vector<StateSpan>& spans = own.history->spans;
        // Before then the thread may have run on a CPU whose events are gone, unless a call says otherwise.
        for (StateSpan& span : spans) {
            if (span.state != ThreadState::running && span.wait == StateSpan::no_wait)
                span.begin = std::max(span.begin, known.begin);
        }
        std::erase_if(spans, [](const StateSpan& span) { return span.begin >= span.end; });
        if (own.history->thread->name == shm::listener_name) spans.clear();
    }
}

}  // namespace furrow::analysis
