#pragma once

#include <map>
#include <set>

#include "analysis/model/distribution.hpp"
#include "analysis/trackers/dispatcher.hpp"

namespace furrow::top {

struct SlowRange {
    std::string name;
    uint64_t duration;
    int64_t begin;
    const analysis::Thread* thread;
};

/// What was written between two looks.
struct Activity {
    /// In nanoseconds.
    uint64_t length = 0;
    std::map<std::string, uint64_t> events = {};
    std::map<std::string, analysis::Distribution> ranges = {};
    /// Since the follower began, the slowest first.
    std::vector<SlowRange> slowest = {};
    std::vector<std::string> damage = {};
};

/// Reads what is added to a trace, from now on. It is Cursor::writing_delay behind.
class Follower final : private analysis::Observer {
public:
    Follower(const std::filesystem::path& folder, std::function<bool()> expects_traces);

    /// It lasts until the next call.
    const Activity& look();

private:
    void take(const ctf::Notice& notice);
    void take(const ctf::Event& event);
    void bind_classes();
    void add_range(const analysis::Range& range, int64_t end);

    analysis::Topics topics() const override { return {.ranges = true, .events = true}; }
    void event_met(const analysis::Thread&, const ctf::Event& event, int64_t) override {
        ++analysis::element(counts_, event.layout->number);
    }
    void range_ended(const analysis::Range& range, int64_t end, const ctf::Event* event) override {
        if (event != nullptr) add_range(range, end);
    }
    void range_was_open(const analysis::Range& range, int64_t end, const ctf::Event&) override {
        add_range(range, end);
    }

    Activity activity_;
    /// By class.
    std::vector<uint64_t> counts_;
    /// By name.
    std::vector<analysis::Distribution> durations_;
    /// When the former look ended, on the wall clock.
    int64_t looked_at_;
    int64_t latest_event_ = INT64_MIN;
    /// Times at which events are missing: the last up to the latest event, and those after it.
    int64_t latest_gap_ = INT64_MIN;
    std::set<int64_t> coming_gaps_;
    ctf::Catalog catalog_;
    ctf::Cursor cursor_;

    // What a Dispatcher needs.
    analysis::Vocabulary vocabulary_{{}, {}};
    analysis::LocationTable locations_;
    analysis::StackTable stacks_;
    analysis::Processes processes_{locations_, {}};
    symbols::Symbolizer symbolizer_{{}};
    analysis::Coverage coverage_;
    analysis::MappingTracker mappings_{{}};
    analysis::HeapTracker heap_{{}, processes_.threads(), stacks_};
    std::optional<analysis::RangeTracker> ranges_;
    std::optional<analysis::Dispatcher> dispatcher_;
};

}  // namespace furrow::top
