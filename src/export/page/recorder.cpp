#include "export/page/recorder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace furrow::exports::page {
namespace {

using analysis::element;

/// In nanoseconds. Taking a free mutex is quicker, even when it is traced.
constexpr uint64_t shortest_lock_span = 2'000;
constexpr unsigned range_rows = 48;
constexpr unsigned task_rows = 16;
constexpr size_t most_losses = 1'000;
constexpr size_t samples_in_all = 400'000;
constexpr size_t fewest_samples = 16;
constexpr size_t most_samples = 16'000;

void join_losses(std::vector<Loss>& losses, uint64_t gap) {
    std::ranges::sort(losses, {}, [](const Loss& loss) { return loss.stretch.begin; });
    size_t last = 0;
    for (size_t next = 1; next < losses.size(); ++next) {
        const Loss loss = losses[next];
        Stretch& stretch = losses[last].stretch;
        if (loss.stretch.begin > stretch.end && loss.stretch.begin - stretch.end > gap) {
            losses[++last] = loss;
        } else {
            stretch.end = std::max(stretch.end, loss.stretch.end);
            losses[last].events += loss.events;
        }
    }
    losses.resize(last + 1);
}

}  // namespace

void Recorder::add_slice(const analysis::Thread& thread, TrackKind kind, size_t depth, int64_t begin,
                         int64_t end, uint32_t name) {
    if (since_start(end) >= stretch_.begin && since_start(begin) <= stretch_.end)
        history_.slices.add(thread.number, kind, depth, since_start(begin), since_start(end), name);
}

void Recorder::call_began(const analysis::Thread& thread, const analysis::Call&) {
    ++element(threads_, thread.number).depth;
}

void Recorder::call_ended(const analysis::Thread& thread, const analysis::Call& call, int64_t end) {
    add_slice(thread, TrackKind::calls, --threads_[thread.number].depth, call.begin, end, call.function);
}

void Recorder::range_began(const analysis::Range& range, const ctf::Event&) {
    uint64_t& taken = element(threads_, range.thread->number).taken_rows[range.crosses_threads ? 1 : 0];
    const auto row = static_cast<unsigned>(std::countr_one(taken));
    if (row >= (range.crosses_threads ? task_rows : range_rows)) {
        ++history_.crowded_out;
        return;
    }
    taken |= uint64_t{1} << row;
    rows_[range.id] = row;
}

void Recorder::range_ended(const analysis::Range& range, int64_t end, const ctf::Event*) {
    const auto found = rows_.find(range.id);
    if (found == rows_.end()) return;
    const unsigned row = found->second;
    rows_.erase(found);
    threads_[range.thread->number].taken_rows[range.crosses_threads ? 1 : 0] &= ~(uint64_t{1} << row);
    add_slice(*range.thread, range.crosses_threads ? TrackKind::tasks : TrackKind::ranges, row, range.begin,
              end, range.name);
}

void Recorder::lock_waited(const analysis::LockSpan& wait, analysis::WaitOutcome) {
    if (analysis::elapsed(wait.begin, wait.end) >= shortest_lock_span)
        add_slice(*wait.thread, TrackKind::waits, 0, wait.begin, wait.end, wait.lock);
}

void Recorder::lock_held(const analysis::LockSpan& hold, bool) {
    if (analysis::elapsed(hold.begin, hold.end) < shortest_lock_span) return;
    auto& ends = element(threads_, hold.thread->number).held_until;
    const auto row = static_cast<size_t>(
        std::ranges::find_if(ends, [&](uint64_t end) { return end <= since_start(hold.begin); }) -
        ends.begin());
    if (row == ends.size()) {
        ++history_.crowded_out;
        return;
    }
    ends[row] = since_start(hold.end);
    add_slice(*hold.thread, TrackKind::holds, row, hold.begin, hold.end, hold.lock);
}

void Recorder::instant(const analysis::Thread& thread, const ctf::Event& event, int64_t time) {
    element(history_.event_names, event.layout->number) = &event.name();
    add_slice(thread, TrackKind::events, 0, time, time, static_cast<uint32_t>(event.layout->number));
}

void Recorder::add_sample(Series& series, int64_t time, double value) {
    if (since_start(time) > stretch_.end) return;
    if (series.samples().empty())
        share_ = std::clamp(samples_in_all / ++series_count_, fewest_samples, most_samples);
    if (since_start(time) < stretch_.begin)
        series.restart({stretch_.begin, value});
    else
        series.add({since_start(time), value}, share_);
}

void Recorder::add_heap_samples(const analysis::Thread& thread, uint32_t owner, int64_t time,
                                uint64_t live_bytes) {
    add_sample(element(history_.process_heaps, thread.process->number), time,
               static_cast<double>(live_bytes));
    add_sample(element(history_.thread_heaps, owner), time, static_cast<double>(threads_[owner].live_bytes));
}

void Recorder::block_allocated(const analysis::Thread& thread, const analysis::Block& block, int64_t time,
                               uint64_t live_bytes) {
    element(threads_, block.thread).live_bytes += block.size;
    add_slice(thread, TrackKind::blocks, 0, time, time, block.stack);
    add_heap_samples(thread, block.thread, time, live_bytes);
}

void Recorder::block_freed(const analysis::Thread& thread, const analysis::Block& block, int64_t time,
                           uint64_t live_bytes) {
    element(threads_, block.thread).live_bytes -= block.size;
    add_heap_samples(thread, block.thread, time, live_bytes);
}

void Recorder::counter_changed(const analysis::Thread& thread, const ctf::Event& event, int64_t time,
                               double value) {
    if (!std::isfinite(value)) return;
    Series*& series = counters_[{event.layout->number, thread.process->number}];
    if (series == nullptr) series = &history_.counters[event.name()][thread.process->number];
    add_sample(*series, time, value);
}

void Recorder::events_lost(const ctf::Notice& loss) {
    if (loss.begin == ctf::no_time) return;
    const bool is_counted = loss.kind == ctf::Notice::Kind::discarded_events;
    std::vector<Loss>& losses = history_.losses;
    losses.push_back({{since_start(loss.begin), since_start(std::max(loss.begin, loss.end))},
                      is_counted ? loss.count : 0});
    if (losses.size() < 2 * most_losses) return;
    for (join_losses(losses, loss_gap_); losses.size() > most_losses; join_losses(losses, loss_gap_))
        loss_gap_ = 2 * loss_gap_ + 1;
}

}  // namespace furrow::exports::page
