#include "top/follower.hpp"

#include "os/clock.hpp"

namespace furrow::top {
namespace {

constexpr size_t max_slowest = 5;
constexpr size_t max_damage = 3;

int64_t wall_clock() { return static_cast<int64_t>(os::read_clock(CLOCK_REALTIME)); }

}  // namespace

Follower::Follower(const std::filesystem::path& folder, std::function<bool()> expects_traces)
    : looked_at_(wall_clock()),
      catalog_({folder}, [this](const ctf::Notice& notice) { take(notice); },
               {.follows = true, .expects_traces = std::move(expects_traces)}),
      cursor_(catalog_, {.range = {looked_at_ - ctf::Cursor::writing_delay, INT64_MAX}}) {}

/// A notice comes when its stream gets there, which is before any later event.
void Follower::take(const ctf::Notice& notice) {
    if (notice.kind == ctf::Notice::Kind::warning) return;
    coming_gaps_.insert(notice.is_loss() && notice.end != ctf::no_time ? notice.end : latest_event_);
    if (notice.kind == ctf::Notice::Kind::damage && activity_.damage.size() < max_damage)
        activity_.damage.push_back(describe(notice, ctf::format_seconds));
}

void Follower::take(const ctf::Event& event) {
    latest_event_ = event.time;
    for (; !coming_gaps_.empty() && *coming_gaps_.begin() <= event.time;
         coming_gaps_.erase(coming_gaps_.begin()))
        latest_gap_ = std::max(latest_gap_, *coming_gaps_.begin());
    dispatcher_->take(event);
}

/// Metadata grows. If that brings a new pair, the pairs get other numbers, and the open ranges are given up.
void Follower::bind_classes() {
    analysis::Vocabulary fresh(catalog_.event_classes(), {});
    const bool has_same_pairs = std::ranges::equal(fresh.pairs(), vocabulary_.pairs(), {},
                                                   &analysis::EventPair::name, &analysis::EventPair::name);
    vocabulary_ = std::move(fresh);
    if (dispatcher_ && has_same_pairs) return;
    dispatcher_.reset();
    const analysis::Observers self{static_cast<analysis::Observer*>(this)};
    dispatcher_.emplace(
        analysis::Dispatcher::Parts{.vocabulary = vocabulary_,
                                    .processes = processes_,
                                    .symbolizer = symbolizer_,
                                    .calls = nullptr,
                                    .ranges = &ranges_.emplace(self, vocabulary_.pairs(), nullptr, true),
                                    .locks = nullptr,
                                    .heap = nullptr,
                                    .histories = nullptr,
                                    .mappings = mappings_,
                                    .gate = nullptr,
                                    .any_heap = heap_,
                                    .heap_observers = {},
                                    .listeners = self,
                                    .coverage = coverage_,
                                    .begin = 0,
                                    .is_pipelined = false,
                                    .note_progress = [] {}});
}

void Follower::add_range(const analysis::Range& range, int64_t end) {
    // Across a gap, the end may be that of a later range.
    if (range.name >= analysis::RangeTracker::max_names || range.begin <= latest_gap_) return;
    const uint64_t duration = analysis::elapsed(range.begin, end) - range.left_out;
    analysis::element(durations_, range.name).add(duration);
    std::vector<SlowRange>& slowest = activity_.slowest;
    if (slowest.size() == max_slowest && duration <= slowest.back().duration) return;
    slowest.insert(std::ranges::upper_bound(slowest, duration, std::greater(), &SlowRange::duration),
                   {ranges_->name(range.name), duration, range.begin, range.thread});
    if (slowest.size() > max_slowest) slowest.pop_back();
}

const Activity& Follower::look() {
    activity_ = {.slowest = std::move(activity_.slowest)};
    const int64_t now = wall_clock();
    activity_.length = analysis::elapsed(std::exchange(looked_at_, now), now);
    cursor_.refresh();
    bind_classes();
    while (const ctf::Event* event = cursor_.next()) take(*event);
    for (const ctf::EventLayout* layout : catalog_.event_classes()) {
        if (const uint64_t count = std::exchange(analysis::element(counts_, layout->number), 0))
            activity_.events[layout->type->name] += count;
    }
    for (uint32_t name = 0; name < durations_.size(); ++name) {
        if (durations_[name].count() != 0)
            activity_.ranges[ranges_->name(name)] = std::move(durations_[name]);
    }
    durations_.clear();
    return activity_;
}

}  // namespace furrow::top
