#include "analysis/timeline/overview.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace furrow::analysis {
namespace {

/// In nanoseconds. Taking a free mutex is quicker, even when it is traced.
constexpr uint64_t shortest_lock_span = 2'000;
constexpr unsigned range_rows = 48;
constexpr unsigned task_rows = 16;
constexpr size_t max_losses = 1'000;
constexpr size_t samples_in_all = 400'000;
constexpr size_t min_samples = 16;
constexpr size_t max_samples = 16'000;

void join_losses(std::vector<Loss>& losses, uint64_t gap) {
    std::ranges::sort(losses, {}, [](const Loss& loss) { return loss.interval.begin; });
    size_t last = 0;
    for (size_t next = 1; next < losses.size(); ++next) {
        const Loss loss = losses[next];
        Interval& interval = losses[last].interval;
        if (loss.interval.begin > interval.end && loss.interval.begin - interval.end > gap) {
            losses[++last] = loss;
        } else {
            interval.end = std::max(interval.end, loss.interval.end);
            losses[last].events += loss.events;
        }
    }
    losses.resize(last + 1);
}

}  // namespace

void OverviewBuilder::add_slice(const Thread& thread, TrackKind kind, size_t depth, int64_t begin,
                                int64_t end, uint32_t name) {
    if (since_start(end) >= interval_.begin && since_start(begin) <= interval_.end)
        overview_.slices.add(thread.number, kind, depth, since_start(begin), since_start(end), name);
}

void OverviewBuilder::call_began(const Thread& thread, const Call&) {
    ++element(threads_, thread.number).depth;
}

void OverviewBuilder::call_ended(const Thread& thread, const Call& call, int64_t end) {
    add_slice(thread, TrackKind::calls, --threads_[thread.number].depth, call.begin, end, call.function);
}

void OverviewBuilder::range_began(const Range& range, const ctf::Event&) {
    uint64_t& taken = element(threads_, range.thread->number).taken_rows[range.crosses_threads ? 1 : 0];
    const auto row = static_cast<unsigned>(std::countr_one(taken));
    if (row >= (range.crosses_threads ? task_rows : range_rows)) {
        ++overview_.crowded_out;
        return;
    }
    taken |= uint64_t{1} << row;
    rows_[range.id] = row;
}

void OverviewBuilder::range_ended(const Range& range, int64_t end, const ctf::Event*) {
    const auto found = rows_.find(range.id);
    if (found == rows_.end()) return;
    const unsigned row = found->second;
    rows_.erase(found);
    threads_[range.thread->number].taken_rows[range.crosses_threads ? 1 : 0] &= ~(uint64_t{1} << row);
    add_slice(*range.thread, range.crosses_threads ? TrackKind::tasks : TrackKind::ranges, row, range.begin,
              end, range.name);
}

void OverviewBuilder::lock_waited(const LockSpan& wait, WaitOutcome) {
    if (elapsed(wait.begin, wait.end) >= shortest_lock_span)
        add_slice(*wait.thread, TrackKind::waits, 0, wait.begin, wait.end, wait.lock);
}

void OverviewBuilder::lock_held(const LockSpan& hold, bool) {
    if (elapsed(hold.begin, hold.end) < shortest_lock_span) return;
    auto& ends = element(threads_, hold.thread->number).held_until;
    const auto row = static_cast<size_t>(
        std::ranges::find_if(ends, [&](uint64_t end) { return end <= since_start(hold.begin); }) -
        ends.begin());
    if (row == ends.size()) {
        ++overview_.crowded_out;
        return;
    }
    ends[row] = since_start(hold.end);
    add_slice(*hold.thread, TrackKind::holds, row, hold.begin, hold.end, hold.lock);
}

void OverviewBuilder::instant(const Thread& thread, const ctf::Event& event, int64_t time) {
    element(overview_.event_names, event.layout->number) = &event.name();
    add_slice(thread, TrackKind::events, 0, time, time, static_cast<uint32_t>(event.layout->number));
}

void OverviewBuilder::add_sample(Series& series, int64_t time, double value) {
    if (since_start(time) > interval_.end) return;
    if (series.samples().empty())
        share_ = std::clamp(samples_in_all / ++series_count_, min_samples, max_samples);
    if (since_start(time) < interval_.begin)
        series.restart({interval_.begin, value});
    else
        series.add({since_start(time), value}, share_);
}

void OverviewBuilder::add_heap_samples(const Thread& thread, uint32_t owner, int64_t time,
                                       uint64_t live_bytes) {
    add_sample(element(overview_.process_heaps, thread.process->number), time,
               static_cast<double>(live_bytes));
    add_sample(element(overview_.thread_heaps, owner), time, static_cast<double>(threads_[owner].live_bytes));
}

void OverviewBuilder::block_allocated(const Thread& thread, const Block& block, int64_t time,
                                      uint64_t live_bytes) {
    element(threads_, block.thread).live_bytes += block.size;
    add_slice(thread, TrackKind::blocks, 0, time, time, block.stack);
    add_heap_samples(thread, block.thread, time, live_bytes);
}

void OverviewBuilder::block_freed(const Thread& thread, const Block& block, int64_t time,
                                  uint64_t live_bytes) {
    element(threads_, block.thread).live_bytes -= block.size;
    add_heap_samples(thread, block.thread, time, live_bytes);
}

void OverviewBuilder::counter_changed(const Thread& thread, const ctf::Event& event, int64_t time,
                                      double value) {
    if (!std::isfinite(value)) return;
    Series*& series = counters_[{event.layout->number, thread.process->number}];
    if (series == nullptr) series = &overview_.counters[event.name()][thread.process->number];
    add_sample(*series, time, value);
}

void OverviewBuilder::events_lost(const ctf::Notice& loss) {
    if (loss.begin == ctf::no_time) return;
    const bool is_counted = loss.kind == ctf::Notice::Kind::discarded_events;
    std::vector<Loss>& losses = overview_.losses;
    losses.push_back({{since_start(loss.begin), since_start(std::max(loss.begin, loss.end))},
                      is_counted ? loss.count : 0});
    if (losses.size() < 2 * max_losses) return;
    for (join_losses(losses, loss_gap_); losses.size() > max_losses; join_losses(losses, loss_gap_))
        loss_gap_ = 2 * loss_gap_ + 1;
}

}  // namespace furrow::analysis
