#include "analysis/profiles/causes.hpp"

#include <fmt/core.h>

#include "analysis/model/sorting.hpp"
#include "symbols/names.hpp"

namespace furrow::analysis {
namespace {

std::string name_of_frame(const symbols::Frame* frame) { return frame->name(); }

/// The innermost of the user's frames.
const symbols::Frame* place_of_call(const symbols::Frames& frames) {
    return frames.empty() ? nullptr : *std::ranges::min_element(frames, {}, &symbols::Frame::author);
}

/// Samples fall on any small function that was inlined, so they go by the function that holds it.
const symbols::Frame* place_of_sample(const symbols::Frames& frames) {
    const auto own = std::ranges::min_element(frames, {}, &symbols::Frame::author);
    const auto real =
        std::find_if(own, frames.end(), [](const symbols::Frame* frame) { return !frame->is_inlined; });
    return real != frames.end() ? *real : nullptr;
}

std::string describe_place(const symbols::Frame* place,
                           const std::function<std::string(const symbols::Frame*)>& name_of) {
    if (place == nullptr) return "";
    return " in " + name_of(place) +
           (place->line == 0 ? "" : fmt::format(" ({}:{})", symbols::base_name(place->file), place->line));
}

ctf::TimeRange overlap(ctf::TimeRange time, int64_t begin, int64_t end) {
    return {std::max(time.begin, begin), std::min(time.end, end)};
}

Schema<Cause> schema_to_depth(unsigned chain) {
    Schema<Cause> schema;
    schema
        .add("kind", Type::text,
             [](const Cause& cause) { return std::string(cause_kind_names[size_t(cause.kind)]); })
        .add("ns", Type::duration, &Cause::duration)
        .add("description", Type::text, [](const Cause& cause) { return cause.description(name_of_frame); })
        .add("target", Type::text,
             [](const Cause& cause) {
                 return cause.target.empty() ? std::nullopt : std::optional(cause.target);
             })
        .add("count", Type::count, &Cause::count)
        .add("too_few_samples", Type::flag,
             [](const Cause& cause) {
                 return cause.kind == CauseKind::running && cause.place != nullptr &&
                        cause.count < enough_samples;
             })
        .add("stack", Type::stack, &Cause::stack)
        .add_for_layouts("place", Type::frame, &Cause::place);
    auto holder = Schema<Cause::Holder>()
                      .add("thread", Type::thread, &Cause::Holder::thread)
                      .add("stack", Type::stack, &Cause::Holder::stack);
    if (chain > 0) holder.nest("causes", Type::list, &Cause::Holder::causes, schema_to_depth(chain - 1));
    return schema.nest("holder", Type::record, &Cause::holder, holder);
}

}  // namespace

CauseKind kind_of(const ThreadHistory& history, const StateSpan& span) {
    if (span.state != ThreadState::blocked)
        return span.state == ThreadState::running ? CauseKind::running : CauseKind::preempted;
    const Awaited awaited = span.wait == StateSpan::no_wait ? Awaited::other : history.waits[span.wait].kind;
    if (awaited >= Awaited::mutex && awaited <= Awaited::futex) return CauseKind::lock;
    if (awaited == Awaited::file || awaited == Awaited::poll || awaited == Awaited::page_fault)
        return CauseKind::io;
    return awaited == Awaited::sleep ? CauseKind::sleep : CauseKind::other;
}

std::string Cause::description(const std::function<std::string(const symbols::Frame*)>& name_of) const {
    std::string text = activity + describe_place(place, name_of);
    if (holder.empty()) return text;
    const Thread& other = *holder[0].thread;
    // Threads that were never named all have the name of their program.
    const bool has_own_name =
        !other.name.empty() && (other.name != other.process->name || other.tid == other.process->pid);
    return fmt::format("{}, {} {}{}", text, relation,
                       has_own_name ? other.name : fmt::format("thread {}", other.tid.value_or(0)),
                       describe_place(place_of_call(holder[0].stack), name_of));
}

Schema<Cause> cause_schema() { return schema_to_depth(CauseFinder::longest_chain); }

std::vector<Cause> merge_causes(std::vector<Cause> causes) {
    sort_descending(causes, [](const Cause& cause) { return cause.duration; });
    std::map<decltype(Cause().identity()), size_t> places;
    std::vector<Cause> merged;
    for (Cause& cause : causes) {
        const auto [place, is_new] = places.try_emplace(cause.identity(), merged.size());
        if (is_new) {
            merged.push_back(std::move(cause));
        } else {
            merged[place->second].duration += cause.duration;
            merged[place->second].count += cause.count;
        }
    }
    std::erase_if(merged, [](const Cause& cause) { return cause.duration == 0; });
    sort_descending(merged, [](const Cause& cause) { return cause.duration; });
    return merged;
}

const symbols::Frames& CauseFinder::frames_of(StackNumber stack) {
    const auto [entry, is_new] = stacks_.try_emplace(stack);
    symbols::Frames& whole = entry->second;
    if (!is_new) return whole;
    for (const LocationId id : pass_.stacks()[stack]) {
        // Code without a name goes by its function's start, so that all of that function is one.
        const symbols::Frames& frames = pass_.frames_of(id);
        if (frames.size() == 1 && frames[0]->function.empty()) {
            whole.push_back(&pass_.function_around(id));
        } else {
            whole.insert(whole.end(), frames.begin(), frames.end());
        }
    }
    // A stripped program's _start() would pass for the user's code.
    if (whole.size() > 1 && whole.end()[-2]->function == "__libc_start_main") whole.pop_back();
    std::erase_if(whole, [](const symbols::Frame* frame) {
        return symbols::base_name(frame->binary).starts_with("libfurrow-profile.");
    });
    return whole;
}

std::string CauseFinder::target_of(const Wait& wait) {
    if (wait.object.address == 0) return wait.target != nullptr ? *wait.target : "";
    const auto [entry, is_new] = lock_names_.try_emplace({wait.object.module, wait.object.address});
    if (is_new && wait.object.module != nullptr) entry->second = pass_.symbolizer().variable_at(wait.object);
    return !entry->second.empty()
               ? entry->second
               : fmt::format("{} {:#x}", shm::awaited_names[size_t(wait.kind)], wait.object.address);
}

std::string CauseFinder::activity_of(const ThreadHistory& history, const StateSpan& span) {
    if (span.state != ThreadState::blocked)
        return span.state == ThreadState::running ? "running" : "preempted";
    if (span.wait == StateSpan::no_wait)
        return histories_.is_from_timers ? "blocked or preempted, briefly or in an unknown call"
                                         : "blocked, briefly or in an unknown call";
    const Wait& wait = history.waits[span.wait];
    switch (wait.kind) {
        case Awaited::other: return "blocked";
        case Awaited::sleep: return "sleeping";
        case Awaited::poll: return "waiting for any of several files";
        case Awaited::thread: return "waiting for a thread to end";
        case Awaited::child: return "waiting for a child process";
        case Awaited::signal: return "waiting for a signal";
        case Awaited::page_fault: return "waiting for a page of memory";
        default: break;
    }
    const std::string target = target_of(wait);
    return "waiting for " + (target.empty() ? "a file" : target);
}

StackNumber CauseFinder::stack_during(const ThreadHistory& history, const StateSpan& span,
                                      ctf::TimeRange time) {
    if (span.wait != StateSpan::no_wait) return history.waits[span.wait].stack;
    if (span.state != ThreadState::preempted) return 0;
    // The nearest sample stands in, unless the thread has blocked in between: it may then be at other work.
    constexpr ptrdiff_t farthest = 8;
    const std::vector<StackSample>& samples = history.samples;
    const auto next = std::ranges::lower_bound(samples, span.end, {}, &StackSample::time);
    const auto is_near = [&](const StackSample& sample, ptrdiff_t direction) {
        if (sample.time < time.begin || sample.time > time.end) return false;
        ptrdiff_t place = &span - history.spans.data();
        for (ptrdiff_t steps = 0;
             steps < farthest && (place += direction) >= 0 && place < std::ssize(history.spans); ++steps) {
            const StateSpan& other = history.spans[place];
            if (other.state == ThreadState::blocked) break;
            if (sample.time >= other.begin && sample.time <= other.end) return true;
        }
        return false;
    };
    if (next != samples.begin() && is_near(next[-1], -1)) return next[-1].stack;
    return next != samples.end() && is_near(*next, 1) ? next->stack : 0;
}

Cause CauseFinder::cause_at(CauseKind kind, std::string activity, StackNumber stack) {
    const symbols::Frames& frames = frames_of(stack);
    const symbols::Frame* place =
        kind <= CauseKind::preempted ? place_of_sample(frames) : place_of_call(frames);
    return {.kind = kind, .activity = std::move(activity), .place = place, .stack = frames};
}

// The samples share out the time. Without privilege there are none of the kernel, which has what they leave.
void CauseFinder::add_running(const ThreadHistory& history, ctf::TimeRange time, uint64_t running,
                              std::vector<Cause>& causes) {
    std::map<StackNumber, std::pair<uint64_t, uint64_t>> sums;
    uint64_t sampled = 0;
    const auto& samples = history.samples;
    auto sample = std::ranges::lower_bound(samples, time.begin, {}, &StackSample::time);
    for (; sample != samples.end() && sample->time <= time.end; ++sample) {
        sums[sample->stack].first += sample->weight;
        ++sums[sample->stack].second;
        sampled += sample->weight;
    }
    const uint64_t period =
        samples.empty() ? 1'000'000 : (sample != samples.end() ? *sample : samples.back()).weight;
    const bool has_rest = !histories_.is_from_timers && running > sampled + sampled / 10 + 2 * period;
    uint64_t shared = has_rest ? sampled : sampled == 0 ? 0 : running;
    const uint64_t rest = running - shared;
    for (const auto& [stack, sum] : sums) {
        Cause& cause = causes.emplace_back(cause_at(CauseKind::running, "running", stack));
        cause.duration = sampled == 0 ? 0 : static_cast<uint64_t>(__uint128_t{shared} * sum.first / sampled);
        cause.count = sum.second;
        shared -= cause.duration;
        sampled -= sum.first;
    }
    causes.push_back({.kind = CauseKind::running,
                      .activity = has_rest ? "running in the kernel" : unsampled_activity,
                      .duration = rest});
}

void CauseFinder::find_holder(const ThreadHistory& waiter, const Wait& wait, ctf::TimeRange time,
                              unsigned chain, Cause& cause) {
    const bool is_held = wait.kind == Awaited::mutex || wait.kind == Awaited::rwlock;
    const ThreadHistory* other =
        wait.owner == 0 ? nullptr : histories_.find(waiter.thread->process->host, wait.owner);
    StackNumber stack = 0;
    if (const auto wakes = histories_.wakes.find({waiter.process, wait.object.address});
        wakes != histories_.wakes.end()) {
        // A lock may pass through several hands, of which the slowest matters. Any other wait is ended by the
        // last.
        std::map<std::pair<const ThreadHistory*, StackNumber>, uint64_t> held;
        uint64_t longest = 0;
        int64_t since = wait.begin;
        for (auto wake = std::ranges::lower_bound(wakes->second, wait.begin, {}, &Wake::time);
             wake != wakes->second.end() && wake->time <= wait.end; ++wake) {
            if (wake->by == &waiter) continue;
            const uint64_t sum = held[{wake->by, wake->stack}] +=
                elapsed(std::exchange(since, wake->time), wake->time);
            if (is_held && sum < longest) continue;
            longest = sum;
            other = wake->by;
            stack = wake->stack;
        }
    }
    if (other == nullptr || other == &waiter) return;
    cause.relation = is_held ? "held by" : wait.object.address != 0 ? "until woken by" : "namely";
    Cause::Holder holder{other->thread, frames_of(stack), causes_of(other, time, 0, chain - 1)};
    if (holder.stack.empty() && !holder.causes.empty()) holder.stack = holder.causes[0].stack;
    cause.holder.push_back(std::move(holder));
}

std::vector<Cause> CauseFinder::causes_off_cpu(const ThreadHistory& history, ctf::TimeRange time,
                                               unsigned chain) {
    struct Sum {
        uint64_t duration = 0;
        uint64_t count = 0;
        /// The longest, which stands for all.
        const StateSpan* span = nullptr;
        uint64_t longest = 0;
    };
    std::map<std::tuple<ThreadState, StackNumber, Awaited, uint64_t, const std::string*>, Sum> sums;
    for (const StateSpan& span : history.spans_in(time)) {
        if (span.state == ThreadState::running) continue;
        const uint64_t duration = span.time_in(time);
        static const Wait none;
        const Wait& wait = span.wait != StateSpan::no_wait && span.state == ThreadState::blocked
                               ? history.waits[span.wait]
                               : none;
        Sum& sum = sums[{span.state, stack_during(history, span, time), wait.kind, wait.object.address,
                         wait.target}];
        sum.duration += duration;
        ++sum.count;
        if (duration >= sum.longest) sum.span = &span;
        sum.longest = std::max(sum.longest, duration);
    }

    std::vector<Cause> causes;
    for (const auto& [key, sum] : sums) {
        Cause& cause = causes.emplace_back(cause_of(history, *sum.span, time));
        cause.duration = sum.duration;
        cause.count = sum.count;
        if (sum.span->wait == StateSpan::no_wait || sum.span->state != ThreadState::blocked) continue;
        const Wait& wait = history.waits[sum.span->wait];
        cause.target = target_of(wait);
        if (chain > 0) find_holder(history, wait, overlap(time, wait.begin, wait.end), chain, cause);
    }
    return causes;
}

std::vector<Cause> CauseFinder::causes_of(const ThreadHistory* history, ctf::TimeRange time,
                                          uint64_t left_out, unsigned chain) {
    std::vector<Cause> causes;
    uint64_t unknown = elapsed(time.begin, time.end);
    if (history != nullptr) {
        uint64_t running = 0;
        for (const StateSpan& span : history->spans_in(time)) {
            unknown -= span.time_in(time);
            if (span.state == ThreadState::running) running += span.time_in(time);
        }
        causes = causes_off_cpu(*history, time, chain);
        add_running(*history, time, running, causes);
    }
    causes.push_back({.activity = "not in the profile", .duration = unknown});
    // A wait for the collector has no call, or is seen from outside as one for a futex within the library.
    const auto is_for_collector = [](const Cause& cause) {
        return cause.kind > CauseKind::preempted &&
               (cause.stack.empty() || std::ranges::any_of(cause.stack, [](const symbols::Frame* frame) {
                    return symbols::base_name(frame->binary).starts_with("libfurrow.");
                }));
    };
    if (left_out != 0) std::ranges::stable_partition(causes, is_for_collector);
    for (Cause& cause : causes) {
        const uint64_t taken = std::min(left_out, cause.duration);
        cause.duration -= taken;
        left_out -= taken;
    }
    return merge_causes(std::move(causes));
}

}  // namespace furrow::analysis
