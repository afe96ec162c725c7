#include "view/calls/call_printer.hpp"

#include <fmt/core.h>

#include "analysis/model/names.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::view {
namespace {

using analysis::Call;
using analysis::elapsed;
using analysis::element;
using analysis::Role;
using analysis::Thread;

/// A deeper line states its depth, or the output of a recursion would grow with the square of its calls.
constexpr size_t deepest_indentation = 100;
/// A call with more events is shown however short it is, so that they need no more memory.
constexpr size_t max_held_events = 10'000;

/// Always of the same width, so that the points and the units line up.
std::string duration_column(uint64_t nanoseconds, bool is_lower_bound) {
    constexpr std::string_view units[] = {"us", "ms", " s"};
    size_t rank = 0;
    for (; nanoseconds >= 1'000'000 && rank + 1 < std::size(units); ++rank) nanoseconds /= 1000;
    return fmt::format("{}{:3}.{:03} {}", is_lower_bound ? '>' : ' ', nanoseconds / 1000, nanoseconds % 1000,
                       units[rank]);
}

/// Why a call has no entry here. Empty if it has one.
std::string_view note_on_begin(const Call& call) {
    if (call.is_inherited) return "began in the parent process";
    if (call.lacks_entry) return "began before the trace";
    return call.earlier_time != 0 ? "began earlier" : "";
}

std::string_view note_on_end(const Call& call) {
    if (call.is_suspended) return "switched out";
    if (call.end == Call::End::unwound) return "left without an exit";
    return call.end == Call::End::unfinished ? "has not returned" : "";
}

std::string joined(std::string_view first, std::string_view separator, std::string_view second) {
    return std::string(first).append(first.empty() || second.empty() ? "" : separator).append(second);
}

/// The tracer's own events are shown as what they mean, or not at all.
bool is_shown_among_calls(Role role) {
    return (role < Role::function_entry || role > Role::stack_resumed) && role != Role::scope_numbered &&
           role != Role::scope_ending && !describes_process(role);
}

}  // namespace

CallPrinter::CallPrinter(analysis::Pass& pass, const CallLimits& limits, const ctf::Selection& events,
                         io::Output& output, bool has_colour)
    : pass_(pass), limits_(limits), selector_(events), output_(output), has_colour_(has_colour) {
    if (pass.threads().size() < 2) return;
    for (const Thread& thread : pass.threads()) {
        const bool is_first = !thread.tid || thread.tid == thread.process->pid;
        thread_names_.push_back((is_first ? "" : "thread " + analysis::name_with_id(thread) + " of ") +
                                "process " + analysis::name_with_id(*thread.process));
    }
}

CallPrinter::ThreadState& CallPrinter::state_of(const Thread& thread) {
    ThreadState& state = element(threads_, thread.number);
    state.thread = &thread;
    return state;
}

void CallPrinter::call_began(const Thread& thread, const Call& call) {
    has_met_calls_ = true;
    ThreadState& state = state_of(thread);
    const FunctionChoice::Function& function = functions_[call.function];
    if (state.hidden > 0 || function.is_excepted || state.calls.size() >= limits_.max_depth) {
        ++state.hidden;
        if (function.is_excepted && state.excepted_at == 0) state.excepted_at = state.hidden;
        return;
    }
    if (state.calls.empty() && !limits_.under.empty() && !function.is_root) return;
    // The callers are no leaves. Their lines come now, so that those of all threads are in the order of time.
    if (limits_.min_duration == 0) open_calls(state, state.calls.size());
    state.calls.push_back({call});
}

void CallPrinter::call_ended(const Thread& thread, const Call& call, int64_t end) {
    ThreadState& state = state_of(thread);
    if (state.hidden > 0) {
        if (state.hidden-- == state.excepted_at) state.excepted_at = 0;
        return;
    }
    if (state.calls.empty()) return;
    const size_t depth = state.calls.size() - 1;
    const uint64_t time = call.earlier_time + elapsed(call.begin, end) - call.left_out;
    if (state.opened > depth || time >= limits_.min_duration) {
        open_calls(state, depth);
        const OpenCall& open = state.calls.back();
        const std::string duration =
            duration_column(time, call.is_inherited || call.lacks_entry || call.is_suspended ||
                                      call.end == Call::End::unfinished);
        if (state.opened == depth && state.held.empty()) {
            print(state, duration, depth,
                  joined(signature(open) + open.result + ";", " ",
                         comment(joined(note_on_begin(open.call), ", ", note_on_end(call)))));
        } else {
            open_calls(state, depth + 1);
            print(state, duration, depth,
                  "}" + open.result + (open.result.empty() ? " " : "; ") +
                      comment(joined(functions_[call.function].name, ": ", note_on_end(call))));
        }
    }
    state.calls.pop_back();
    state.opened = std::min(state.opened, depth);
    for (auto event = state.held.rbegin(); event != state.held.rend() && event->depth > depth; ++event)
        event->depth = depth;
    release_events(state);
}

void CallPrinter::call_detailed(const Thread& thread, const ctf::Event& event, Role role) {
    ThreadState& state = state_of(thread);
    if (state.hidden > 0 || state.calls.empty()) return;
    OpenCall& open = state.calls.back();
    if (role == Role::call_arguments)
        open.arguments = fields_of(event, true);
    else
        open.result = " = " + fields_of(event, false);
}

void CallPrinter::event_met(const Thread& thread, const ctf::Event& event, int64_t time) {
    print_losses(time);
    if (!is_shown_among_calls(pass_.vocabulary()[*event.layout].role) || !selector_.accepts(event)) return;
    ThreadState& state = state_of(thread);
    if (state.excepted_at != 0 || (state.calls.empty() && !limits_.under.empty())) return;
    size_t long_calls = state.held.size() < max_held_events ? state.opened : state.calls.size();
    while (long_calls < state.calls.size() &&
           elapsed(state.calls[long_calls].call.begin, time) >= limits_.min_duration)
        ++long_calls;
    state.held.push_back(
        {state.calls.size(), comment(joined(text::printable(event.name()), ": ", fields_of(event, true)))});
    open_calls(state, long_calls);
}

/// Prints the first lines of the `count` outermost calls, and the events that have waited for them.
void CallPrinter::open_calls(ThreadState& state, size_t count) {
    for (release_events(state); state.opened < count; ++state.opened, release_events(state)) {
        const OpenCall& open = state.calls[state.opened];
        print(state, {}, state.opened,
              joined(signature(open) + " {", " ", comment(note_on_begin(open.call))));
    }
}

void CallPrinter::release_events(ThreadState& state) {
    for (; !state.held.empty() && state.held.front().depth <= state.opened; state.held.pop_front())
        print(state, {}, state.held.front().depth, state.held.front().text);
}

std::string CallPrinter::signature(const OpenCall& open) {
    return functions_[open.call.function].name + "(" + open.arguments + ")";
}

std::string CallPrinter::fields_of(const ctf::Event& event, bool has_names) {
    std::optional<std::vector<analysis::ShownField>>& fields = element(fields_, event.layout->number);
    if (!fields) fields = analysis::shown_fields(*event.layout);
    const std::string values = formatter_.format(event).values;
    std::string line;
    size_t offset = 0;
    for (const analysis::ShownField& field : *fields) {
        const std::string_view value = values.c_str() + offset;
        offset += value.size() + 1;
        if (field.name.starts_with("context.")) break;
        line.append(line.empty() ? "" : ", ").append(has_names ? field.name + " = " : "").append(value);
    }
    return text::printable(line);
}

std::string CallPrinter::comment(std::string_view text) const {
    if (text.empty()) return {};
    return has_colour_ ? fmt::format("\033[2m/* {} */\033[0m", text) : fmt::format("/* {} */", text);
}

void CallPrinter::print(ThreadState& state, std::string_view duration, size_t depth, std::string_view text) {
    if (const Thread& thread = *state.thread; state.label.empty()) {
        const std::optional<uint64_t> id = thread.tid ? thread.tid : thread.process->pid;
        state.label =
            fmt::format("[{}{:>7}]", text::printable(thread.process->label), id ? std::to_string(*id) : "?");
        if (thread.number < thread_names_.size())
            print(state, {}, 0, comment(text::printable(thread_names_[thread.number])));
    }
    write(fmt::format("{:11} {} | {:{}}{}{}", duration, state.label, "",
                      2 * std::min(depth, deepest_indentation),
                      depth > deepest_indentation ? fmt::format("[depth {}] ", depth + 1) : "", text));
}

void CallPrinter::write(std::string_view line) {
    io::ByteBuffer& buffer = output_.buffer();
    if (!std::exchange(has_heading_, true)) buffer.append("#  DURATION      TID    FUNCTION\n");
    buffer.append(line);
    buffer.append('\n');
    output_.flush_if_full();
    if (!output_.is_open()) throw OutputClosed();
}

void CallPrinter::events_lost(const ctf::Notice& loss) {
    const bool is_of_packets = loss.kind == ctf::Notice::Kind::lost_packets;
    std::string line = loss.is_overwriting ? "overwritten: " : loss.count == 0 ? "perhaps lost: " : "lost: ";
    line +=
        loss.count == 0 ? "earlier events" : text::count_of(loss.count, is_of_packets ? "packet" : "event");
    if (loss.begin != ctf::no_time && loss.end != ctf::no_time && !loss.is_overwriting)
        line +=
            fmt::format(" of any thread, within {}", text::format_duration(elapsed(loss.begin, loss.end)));
    // A buffer is full at the end of the packet that counts what it has refused.
    const bool is_at_end = !is_of_packets && !loss.is_overwriting && loss.count != 0;
    losses_.emplace(is_at_end ? loss.end : loss.begin, std::move(line));
}

void CallPrinter::print_losses(int64_t time) {
    for (; !losses_.empty() && losses_.begin()->first < time; losses_.erase(losses_.begin()))
        write(fmt::format("{:21} | {}", "", comment(losses_.begin()->second)));
}

}  // namespace furrow::view
