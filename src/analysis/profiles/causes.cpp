#include "analysis/profiles/causes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/model/sorting.hpp"
#include "symbols/names.hpp"
#include "text/quantity.hpp"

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

/// Threads that were never named all have the name of their program.
bool has_own_name(const Thread& thread) {
    return !thread.name.empty() && (thread.name != thread.process->name || thread.tid == thread.process->pid);
}

/// The same for the threads of a pool.
std::string_view family_of(const Thread& thread) {
    return has_own_name(thread)
               ? std::string_view(thread.name).substr(0, thread.name.find_last_not_of("0123456789") + 1)
               : "";
}

std::string name_or_nothing(const symbols::Frame* place) { return place != nullptr ? place->name() : ""; }

bool is_held(const Wait& wait) { return wait.kind == Awaited::mutex || wait.kind == Awaited::rwlock; }

void absorb(Cause& whole, Cause&& part) {
    whole.duration += part.duration;
    whole.count += part.count;
    if (whole.holder.empty()) return;
    Cause::Holder& holder = whole.holder[0];
    holder.others.merge(part.holder[0].others);
    if (part.holder[0].thread != holder.thread) holder.others.insert(part.holder[0].thread);
    holder.others.erase(holder.thread);
    std::ranges::move(part.holder[0].causes, std::back_inserter(holder.causes));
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
                      .add("other_threads", Type::count,
                           [](const Cause::Holder& each) { return uint64_t{each.others.size()}; })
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
    const size_t others = holder[0].others.size();
    return fmt::format("{}, {} {}{}{}", text, relation,
                       has_own_name(other) ? other.name : fmt::format("thread {}", other.tid.value_or(0)),
                       others == 0 ? "" : " and " + text::count_of(others, "other"),
                       describe_place(place_of_call(holder[0].stack), name_of));
}

Cause::Identity Cause::identity() const {
    return {kind, activity, name_or_nothing(place),
            holder.empty() ? ""
                           : fmt::format("{}\n{}", family_of(*holder[0].thread),
                                         name_or_nothing(place_of_call(holder[0].stack)))};
}

Schema<Cause> cause_schema() { return schema_to_depth(CauseFinder::longest_chain); }

std::vector<Cause> merge_causes(std::vector<Cause> causes) {
    sort_descending(causes, [](const Cause& cause) { return cause.duration; });
    std::map<Cause::Identity, size_t> places;
    std::vector<Cause> merged;
    for (Cause& cause : causes) {
        const auto [place, is_new] = places.try_emplace(cause.identity(), merged.size());
        if (is_new) {
            merged.push_back(std::move(cause));
        } else {
            absorb(merged[place->second], std::move(cause));
        }
    }
    for (Cause& cause : merged) {
        for (Cause::Holder& holder : cause.holder) holder.causes = merge_causes(std::move(holder.causes));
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
    return (wait.has_timed_out ? "timing out on " : "waiting for ") + (target.empty() ? "a file" : target);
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
void CauseFinder::add_running(std::span<const Stretch> stretches, uint64_t running,
                              std::vector<Cause>& causes) {
    std::map<StackNumber, std::pair<uint64_t, uint64_t>> sums;
    uint64_t sampled = 0;
    uint64_t period = 1'000'000;
    for (const auto& [history, time] : stretches) {
        if (history == nullptr || history->samples.empty()) continue;
        const auto& samples = history->samples;
        period = samples.back().weight;
        for (auto sample = std::ranges::lower_bound(samples, time.begin, {}, &StackSample::time);
             sample != samples.end() && sample->time <= time.end; ++sample) {
            sums[sample->stack].first += sample->weight;
            ++sums[sample->stack].second;
            sampled += sample->weight;
        }
    }
    // Each stretch can be a sample short, and such errors partly cancel.
    const auto slack = static_cast<uint64_t>(2 * std::sqrt(stretches.size())) * period;
    const bool has_rest = !histories_.is_from_timers && running > sampled + sampled / 10 + slack;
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
                      .activity = has_rest ? "running in the kernel" : "running, too briefly for a sample",
                      .duration = rest});
}

// A lock passes from hand to hand, and each has it until it lets go. Any other wait is ended by the last.
std::vector<CauseFinder::Turn> CauseFinder::turns_of(const ThreadHistory& waiter, const Wait& wait,
                                                     ctf::TimeRange time) const {
    std::vector<Turn> turns;
    if (const auto wakes = histories_.wakes.find({waiter.process, wait.object.address});
        wakes != histories_.wakes.end() && (is_held(wait) || !wait.has_timed_out)) {
        int64_t since = time.begin;
        for (auto wake = std::ranges::lower_bound(wakes->second, is_held(wait) ? time.begin : wait.begin, {},
                                                  &Wake::time);
             wake != wakes->second.end() && wake->time <= wait.end && since < time.end; ++wake) {
            if (wake->by == &waiter) continue;
            if (is_held(wait)) {
                const int64_t until = std::min(wake->time, time.end);
                turns.push_back({{wake->by, {std::exchange(since, until), until}}, wake->stack});
            } else {
                turns = {{{wake->by, time}, wake->stack}};
            }
        }
        // Whoever had it after the last release has outlasted the wait, and is unknown.
        const auto first = std::ranges::lower_bound(wakes->second, wait.begin, {}, &Wake::time);
        if (wait.has_timed_out && since < time.end && first != wakes->second.end() && first->time < time.end)
            turns.push_back({{nullptr, {since, time.end}}, 0});
    }
    if (!turns.empty()) return turns;
    const ThreadHistory* owner =
        wait.owner == 0 ? nullptr : histories_.find(waiter.thread->process->host, wait.owner);
    return {{{owner != &waiter ? owner : nullptr, time}, 0}};
}

Cause::Holder CauseFinder::holder_of(std::span<const Stretch> turns, StackNumber stack, unsigned chain) {
    const auto longest = std::ranges::max_element(
        turns, {}, [](const Stretch& turn) { return elapsed(turn.time.begin, turn.time.end); });
    Cause::Holder holder{longest->history->thread, frames_of(stack), causes_of(turns, 0, chain)};
    if (holder.stack.empty() && !holder.causes.empty()) holder.stack = holder.causes[0].stack;
    for (const Stretch& turn : turns) holder.others.insert(turn.history->thread);
    holder.others.erase(holder.thread);
    return holder;
}

std::vector<Cause> CauseFinder::causes_off_cpu(std::span<const Stretch> stretches, unsigned chain) {
    struct Sum {
        uint64_t duration = 0;
        uint64_t count = 0;
        /// Any one of the spans can describe them all.
        const Stretch* stretch = nullptr;
        const StateSpan* span = nullptr;
        std::vector<Stretch> turns = {};
    };
    using WaitKey = std::tuple<ThreadState, StackNumber, Awaited, bool, uint64_t, const std::string*>;
    using HolderKey = std::pair<std::optional<std::string_view>, StackNumber>;
    std::map<std::pair<WaitKey, HolderKey>, Sum> sums;
    static const Wait none;
    const auto wait_during = [](const ThreadHistory& history, const StateSpan& span) -> const Wait& {
        return span.wait != StateSpan::no_wait && span.state == ThreadState::blocked
                   ? history.waits[span.wait]
                   : none;
    };
    for (const Stretch& stretch : stretches) {
        if (stretch.history == nullptr) continue;
        for (const StateSpan& span : stretch.history->spans_in(stretch.time)) {
            if (span.state == ThreadState::running) continue;
            const Wait& wait = wait_during(*stretch.history, span);
            const WaitKey key{span.state,          stack_during(*stretch.history, span, stretch.time),
                              wait.kind,           wait.has_timed_out,
                              wait.object.address, wait.target};
            const ctf::TimeRange time = overlap(stretch.time, span.begin, span.end);
            const std::vector<Turn> turns =
                chain > 0 ? turns_of(*stretch.history, wait, time) : std::vector<Turn>{{{nullptr, time}, 0}};
            for (const Turn& turn : turns) {
                const ThreadHistory* holder = turn.holder.history;
                Sum& sum = sums[{key, holder != nullptr ? HolderKey(family_of(*holder->thread), turn.stack)
                                                        : HolderKey()}];
                // The last turn takes in the moment until the waiter runs.
                const bool is_last = &turn == &turns.back();
                sum.duration += elapsed(turn.holder.time.begin, is_last ? time.end : turn.holder.time.end);
                ++sum.count;
                sum.stretch = &stretch;
                sum.span = &span;
                if (holder != nullptr) sum.turns.push_back(turn.holder);
            }
        }
    }

    std::vector<Cause> causes;
    for (const auto& [key, sum] : sums) {
        Cause& cause = causes.emplace_back(cause_of(*sum.stretch->history, *sum.span, sum.stretch->time));
        const Wait& wait = wait_during(*sum.stretch->history, *sum.span);
        cause.duration = sum.duration;
        cause.count = sum.count;
        cause.target = target_of(wait);
        if (sum.turns.empty()) continue;
        cause.relation = is_held(wait) ? "held by" : wait.object.address != 0 ? "until woken by" : "namely";
        cause.holder.push_back(holder_of(sum.turns, key.second.second, chain - 1));
    }
    return causes;
}

std::vector<Cause> CauseFinder::causes_of(std::span<const Stretch> stretches, uint64_t left_out,
                                          unsigned chain) {
    uint64_t unknown = 0;
    uint64_t running = 0;
    for (const auto& [history, time] : stretches) {
        unknown += elapsed(time.begin, time.end);
        if (history == nullptr) continue;
        for (const StateSpan& span : history->spans_in(time)) {
            unknown -= span.time_in(time);
            if (span.state == ThreadState::running) running += span.time_in(time);
        }
    }
    std::vector<Cause> causes = causes_off_cpu(stretches, chain);
    add_running(stretches, running, causes);
    causes.push_back({.activity = "not in the profile", .duration = unknown});
    // A wait for the collector has no call, or is seen from outside as one for a futex within the library.
    const auto is_for_collector = [](const Cause& cause) {
        return cause.kind > CauseKind::preempted &&
               (cause.stack.empty() || std::ranges::any_of(cause.stack, [](const symbols::Frame* frame) {
                    return symbols::base_name(frame->binary).starts_with("libfurrow.");
                }));
    };
    if (left_out != 0) std::stable_partition(causes.begin(), causes.end(), is_for_collector);
    for (Cause& cause : causes) {
        const uint64_t taken = std::min(left_out, cause.duration);
        cause.duration -= taken;
        left_out -= taken;
    }
    return merge_causes(std::move(causes));
}

}  // namespace furrow::analysis
