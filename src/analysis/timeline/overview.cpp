#include "analysis/timeline/overview.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace furrow::analysis {
namespace {

/// In nanoseconds. Taking a free mutex is quicker, even when it is traced.
constexpr uint64_t shortest_lock_span = 2'000;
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

std::optional<unsigned> OverviewBuilder::Rows::take() {
    for (unsigned word = 0; word < taken.size(); ++word) {
        if (taken[word] == UINT64_MAX) continue;
        const auto bit = static_cast<unsigned>(std::countr_one(taken[word]));
        taken[word] |= uint64_t{1} << bit;
        return 64 * word + bit;
    }
    return std::nullopt;
}

bool OverviewBuilder::is_in_interval(const Slice& slice, int64_t end) const {
    return since_start(end) >= interval_.begin && since_start(slice.begin) <= interval_.end;
}

bool OverviewBuilder::needs_particulars(const Slice& slice, size_t row, int64_t end) const {
    return is_in_interval(slice, end) &&
           !overview_.slices.would_merge(slice.thread->number, slice.kind, row, since_start(end));
}

void OverviewBuilder::add_slice(const Slice& slice, size_t row, int64_t end, SharedParticulars particulars) {
    if (is_in_interval(slice, end))
        overview_.slices.add(slice.thread->number, slice.kind, row, since_start(slice.begin),
                             since_start(end), slice.name, slice.bytes, std::move(particulars));
}

SharedParticulars OverviewBuilder::share(const Slice& slice, Particulars particulars) {
    SharedParticulars& recent =
        recent_[(size_t{slice.name} * track_kind_count + static_cast<size_t>(slice.kind)) % recent_.size()];
    if (!recent || *recent != particulars) recent = std::make_shared<Particulars>(std::move(particulars));
    return recent;
}

void OverviewBuilder::event_met(const Thread& thread, const ctf::Event& event, int64_t) {
    current_ = &thread;
    if (const ctf::EventLayout*& first = element(overview_.first_classes, thread.number); first == nullptr) {
        // The tracer's own events may name a thread in their payload, or be recorded by another.
        const Role role = pass().vocabulary()[*event.layout].role;
        if (!describes_process(role) && role != Role::resident_memory) first = event.layout;
    }
    overview_.ros.take(*thread.process, event);
}

void OverviewBuilder::slice_began(const Slice& slice, const ctf::Event* event) {
    ThreadState& thread = element(threads_, slice.thread->number);
    if (slice.kind == TrackKind::calls) {
        ++thread.depth;
        return;
    }
    const std::optional<uint32_t> callback = overview_.ros.callback_of(*slice.thread->process, *event);
    open_ranges_[slice.id] = {callback ? Overview::first_callback_name + *callback : slice.name,
                              thread.rows[static_cast<size_t>(slice.kind)].take(), formatter_.format(*event)};
}

void OverviewBuilder::slice_ended(const Slice& slice, int64_t end, const ctf::Event* event) {
    ThreadState& thread = element(threads_, slice.thread->number);
    if (slice.kind == TrackKind::calls) return add_slice(slice, --thread.depth, end);
    const auto found = open_ranges_.find(slice.id);
    if (found == open_ranges_.end()) return;
    OpenRange range = std::move(found.value());
    open_ranges_.erase(found);

    Slice named = slice;
    named.name = range.name;
    const bool is_finished = event != nullptr;
    const uint64_t duration = elapsed(slice.begin, end);
    const bool is_slow = is_finished && overview_.slowest.would_keep(range.name, duration);
    SharedParticulars particulars;
    if (is_slow || (range.row && needs_particulars(slice, *range.row, end))) {
        particulars =
            share(named, {.fields = std::move(range.fields),
                          .end_fields = is_finished ? formatter_.format(*event) : FieldTexts(),
                          .other_thread = is_finished && current_ != slice.thread ? current_ : nullptr,
                          .is_unfinished = !is_finished});
    }
    if (is_slow) overview_.slowest.add(range.name, {slice.thread, slice.begin, duration, particulars});
    if (is_finished && range.name >= Overview::first_callback_name)
        overview_.ros.callbacks()[range.name - Overview::first_callback_name].durations.add(duration);
    if (range.row) {
        thread.rows[static_cast<size_t>(slice.kind)].give_back(*range.row);
        add_slice(named, *range.row, end, std::move(particulars));
    } else if (is_in_interval(slice, end)) {
        ++overview_.crowded_out;
    }
}

/// The timeline shows only its end, as an event, but it may be among the slowest.
void OverviewBuilder::range_was_open(const Range& range, int64_t end, const ctf::Event& event) {
    const uint64_t duration = elapsed(range.begin, end);
    if (!overview_.slowest.would_keep(range.name, duration)) return;
    const Particulars particulars{.end_fields = formatter_.format(event), .lacks_begin = true};
    overview_.slowest.add(range.name,
                          {range.thread, range.begin, duration, std::make_shared<Particulars>(particulars)});
}

void OverviewBuilder::slice_completed(const Slice& slice, int64_t end, const ctf::Event* event) {
    if (slice.kind == TrackKind::holds) holders_.note_hold(slice, end);
    if (!is_in_interval(slice, end)) return;
    if (slice.kind == TrackKind::blocks) return add_slice(slice, 0, end);
    if (slice.kind == TrackKind::events) {
        if (!needs_particulars(slice, 0, end)) return add_slice(slice, 0, end);
        return add_slice(slice, 0, end, share(slice, {.fields = formatter_.format(*event)}));
    }
    if (elapsed(slice.begin, end) < shortest_lock_span && !slice.is_unfinished) return;
    slice.kind == TrackKind::holds ? add_hold(slice, end) : add_wait(slice, end);
}

void OverviewBuilder::add_wait(const Slice& wait, int64_t end) {
    const auto particulars = std::make_shared<Particulars>(
        Particulars{.site = wait.site, .is_unfinished = wait.is_unfinished, .has_failed = wait.has_failed});
    if (wait.kind == TrackKind::waits) holders_.find_holder(wait, end, particulars);
    add_slice(wait, 0, end, particulars);
}

void OverviewBuilder::add_hold(const Slice& hold, int64_t end) {
    auto& ends = element(threads_, hold.thread->number).held_until;
    const auto row =
        std::ranges::find_if(ends, [&](uint64_t time) { return time <= since_start(hold.begin); });
    if (row == ends.end()) {
        ++overview_.crowded_out;
        return;
    }
    *row = since_start(end);
    add_slice(hold, static_cast<size_t>(row - ends.begin()), end,
              share(hold, {.site = hold.site, .is_unfinished = hold.is_unfinished}));
}

void OverviewBuilder::finish() {
    overview_.slices.enforce_limits();
    pass().heap().for_each_live_block([&](const Block& block) {
        overview_.slices.mark_leaked(block.thread, since_start(block.time), block.stack, block.size);
    });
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

void OverviewBuilder::memory_changed(const Process& process, MemoryKind kind, int64_t time, uint64_t bytes) {
    add_sample(element(overview_.process_memories[static_cast<size_t>(kind)], process.number), time,
               static_cast<double>(bytes));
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
