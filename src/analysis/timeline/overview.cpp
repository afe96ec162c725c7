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

void OverviewBuilder::add_slice(const Slice& slice, size_t row, int64_t end) {
    if (since_start(end) >= interval_.begin && since_start(slice.begin) <= interval_.end)
        overview_.slices.add(slice.thread->number, slice.kind, row, since_start(slice.begin),
                             since_start(end), slice.name);
}

void OverviewBuilder::slice_began(const Slice& slice, const ctf::Event*) {
    ThreadState& thread = element(threads_, slice.thread->number);
    if (slice.kind == TrackKind::calls) {
        ++thread.depth;
        return;
    }
    uint64_t& taken = thread.taken_rows[static_cast<size_t>(slice.kind)];
    const auto row = static_cast<unsigned>(std::countr_one(taken));
    if (row >= (slice.kind == TrackKind::tasks ? task_rows : range_rows)) {
        ++overview_.crowded_out;
        return;
    }
    taken |= uint64_t{1} << row;
    rows_[slice.id] = row;
}

void OverviewBuilder::slice_ended(const Slice& slice, int64_t end, const ctf::Event*) {
    ThreadState& thread = element(threads_, slice.thread->number);
    if (slice.kind == TrackKind::calls) return add_slice(slice, --thread.depth, end);
    const auto found = rows_.find(slice.id);
    if (found == rows_.end()) return;
    const unsigned row = found->second;
    rows_.erase(found);
    thread.taken_rows[static_cast<size_t>(slice.kind)] &= ~(uint64_t{1} << row);
    add_slice(slice, row, end);
}

void OverviewBuilder::slice_completed(const Slice& slice, int64_t end, const ctf::Event*) {
    const bool is_lock = slice.kind == TrackKind::waits || slice.kind == TrackKind::holds;
    if (is_lock && elapsed(slice.begin, end) < shortest_lock_span) return;
    if (slice.kind != TrackKind::holds) return add_slice(slice, 0, end);
    auto& ends = element(threads_, slice.thread->number).held_until;
    const auto row =
        std::ranges::find_if(ends, [&](uint64_t time) { return time <= since_start(slice.begin); });
    if (row == ends.end()) {
        ++overview_.crowded_out;
        return;
    }
    *row = since_start(end);
    add_slice(slice, static_cast<size_t>(row - ends.begin()), end);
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

void OverviewBuilder::heap_changed(const HeapSample& sample) {
    add_sample(element(overview_.process_heaps, sample.process->number), sample.time,
               static_cast<double>(sample.process_bytes));
    add_sample(element(overview_.thread_heaps, sample.thread), sample.time,
               static_cast<double>(sample.thread_bytes));
}

void OverviewBuilder::counter_sampled(const Process& process, const ctf::Event& event, int64_t time,
                                      CounterValue value) {
    const double real = std::visit([](auto number) { return static_cast<double>(number); }, value);
    if (!std::isfinite(real)) return;
    Series*& series = counters_[{event.layout->number, process.number}];
    if (series == nullptr) series = &overview_.counters[event.name()][process.number];
    add_sample(*series, time, real);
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
