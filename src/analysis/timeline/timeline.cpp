#include "analysis/timeline/timeline.hpp"

namespace furrow::analysis {
namespace {

Slice slice_of(const Range& range, const Pass& pass) {
    return {range.crosses_threads ? TrackKind::tasks : TrackKind::ranges, range.thread, range.name,
            pass.is_start_cut() ? std::max(range.begin, pass.span().begin) : range.begin, range.id};
}

Slice slice_of(TrackKind kind, const LockSpan& span) {
    return {.kind = kind,
            .thread = span.thread,
            .name = span.lock,
            .begin = span.begin,
            .site = span.site,
            .is_for_reading = span.kind == LockKind::read};
}

}  // namespace

SliceLabel Timeline::label_of(TrackKind kind, uint32_t name) {
    const auto cached = [&](const auto& make_text) -> std::string_view {
        std::string& text = element(texts_[static_cast<size_t>(kind)], name);
        if (text.empty()) text = make_text();
        return text;
    };
    switch (kind) {
        case TrackKind::calls: {
            const symbols::Frame& function = pass_.function_of(name);
            return {cached([&] { return function.name(); }), &function};
        }
        case TrackKind::blocks: {
            const symbols::Frame* const line = symbols::own_frame(pass_.frames_of_stack(name));
            return {cached([&] { return line != nullptr ? line->name() : "allocation"; }), line};
        }
        case TrackKind::waits: return {cached([&] { return "wait for " + pass_.lock_name(name); })};
        case TrackKind::holds: return {cached([&] { return "hold " + pass_.lock_name(name); })};
        case TrackKind::sleeps: return {cached([&] { return "sleep on " + pass_.lock_name(name); })};
        case TrackKind::events: return {*event_names_[name]};
        default: return {pass_.range_name(name)};
    }
}

void Timeline::call_began(const Thread& thread, const Call& call) {
    slice_began({TrackKind::calls, &thread, call.function, call.begin}, nullptr);
}

void Timeline::call_ended(const Thread& thread, const Call& call, int64_t end) {
    slice_ended({TrackKind::calls, &thread, call.function, call.begin}, end, nullptr);
}

void Timeline::range_began(const Range& range, const ctf::Event& event) {
    slice_began(slice_of(range, pass_), &event);
}

void Timeline::range_ended(const Range& range, int64_t end, const ctf::Event* event) {
    slice_ended(slice_of(range, pass_), end, event);
}

void Timeline::lock_waited(const LockSpan& wait, WaitOutcome outcome) {
    Slice slice = slice_of(wait.kind == LockKind::condition ? TrackKind::sleeps : TrackKind::waits, wait);
    slice.is_unfinished = outcome == WaitOutcome::unfinished;
    slice.has_failed = outcome == WaitOutcome::failed;
    slice_completed(slice, wait.end, nullptr);
}

void Timeline::lock_held(const LockSpan& hold, bool is_finished) {
    Slice slice = slice_of(TrackKind::holds, hold);
    slice.is_unfinished = !is_finished;
    slice_completed(slice, hold.end, nullptr);
}

void Timeline::process_ended(const Process& process, int64_t time) { departures_.note(process, time); }

void Timeline::withdraw_others(const Process& active) {
    departures_.take_others(active, [&](const Process& process, int64_t end) {
        const ProcessMemory& memory = element(memories_, process.number);
        const int64_t time = std::max(end, memory.latest_change);
        for (const uint32_t thread : memory.allocators) heap_changed({time, &process, 0, thread, 0});
        if (memory.has_samples) memory_changed(process, MemoryKind::resident, time, 0);
    });
}

void Timeline::block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) {
    withdraw_others(*thread.process);
    Slice slice{TrackKind::blocks, &thread, block.stack, time};
    slice.bytes = block.size;
    slice_completed(slice, time, nullptr);
    block_was_live(thread, block, time, live_bytes);
}

void Timeline::block_was_live(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) {
    ProcessMemory& memory = element(memories_, thread.process->number);
    std::optional<uint64_t>& own_bytes = element(thread_bytes_, block.thread);
    if (!own_bytes) memory.allocators.push_back(block.thread);
    own_bytes = own_bytes.value_or(0) + block.size;
    memory.latest_change = time;
    heap_changed({time, thread.process, live_bytes, block.thread, *own_bytes});
}

void Timeline::block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) {
    withdraw_others(*thread.process);
    std::optional<uint64_t>& own_bytes = thread_bytes_[block.thread];
    own_bytes = own_bytes.value_or(0) - block.size;
    element(memories_, thread.process->number).latest_change = time;
    heap_changed({time, thread.process, live_bytes, block.thread, *own_bytes});
    // An exit handler may free a block after the heap has been withdrawn.
    if (thread.process->has_ended) departures_.note(*thread.process, time);
}

void Timeline::mapping_changed(const Process& process, StackNumber, int64_t bytes, int64_t time) {
    memory_changed(process, MemoryKind::mapped, time,
                   element(memories_, process.number).mapped_bytes += static_cast<uint64_t>(bytes));
}

void Timeline::resident_memory_sampled(const Process& process, uint64_t bytes, uint64_t, int64_t time) {
    if (process.has_ended) return;
    withdraw_others(process);
    element(memories_, process.number).has_samples = true;
    memory_changed(process, MemoryKind::resident, time, bytes);
}

void Timeline::instant(const Thread& thread, const ctf::Event& event, int64_t time) {
    const auto name = static_cast<uint32_t>(event.layout->number);
    element(event_names_, name) = &event.name();
    slice_completed({TrackKind::events, &thread, name, time}, time, &event);
}

void Timeline::counter_changed(const Thread& thread, const ctf::Event& event, int64_t time, double value) {
    const ctf::Field field = event.field(*pass_.vocabulary()[*event.layout].value);
    const bool is_integer =
        field.kind() == ctf::Kind::integer && (field.type().is_signed || field.bits() <= INT64_MAX);
    counter_sampled(*thread.process, event, time,
                    is_integer ? CounterValue(static_cast<int64_t>(field.integer())) : value);
}

}  // namespace furrow::analysis
