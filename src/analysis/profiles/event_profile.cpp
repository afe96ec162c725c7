#include <cmath>

#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {
namespace {

struct EventReport {
    struct Values {
        double min = 0;
        double max = 0;
        double mean = 0;
        double last = 0;
    };
    struct Kind {
        std::string name;
        uint64_t count = 0;
        int64_t first = 0;
        int64_t last = 0;
        /// For each step of time.
        std::vector<uint64_t> counts = {};
        /// Set only for a counter.
        std::optional<Values> values = {};
    };

    /// Most frequent first.
    std::vector<Kind> kinds;
    /// Those that have values.
    std::vector<const Kind*> counters;
    std::vector<uint64_t> counts;
    /// Most events first.
    std::vector<const Thread*> threads;
};

Schema<EventReport> event_schema(const ctf::TimeRange& span) {
    using Values = EventReport::Values;
    using Kind = EventReport::Kind;
    const double seconds = static_cast<double>(elapsed(span.begin, span.end)) / 1e9;
    const auto values = Schema<Values>()
                            .add("min", Type::real, &Values::min)
                            .add("mean", Type::real, &Values::mean)
                            .add("max", Type::real, &Values::max)
                            .add("last", Type::real, &Values::last);
    const auto kinds = Schema<Kind>()
                           .add("name", Type::text, &Kind::name)
                           .add("count", Type::count, &Kind::count)
                           .add("per_second", Type::rate,
                                [=](const Kind& kind) { return static_cast<double>(kind.count) / seconds; })
                           .add("first_ns", Type::time, &Kind::first)
                           .add("last_ns", Type::time, &Kind::last)
                           .add("over_time", Type::series, &Kind::counts)
                           .nest("values", Type::record, &Kind::values, values);
    const auto counters = Schema<const Kind*>()
                              .add("name", Type::text, &Kind::name)
                              .include(
                                  [](const Kind* kind) -> auto& { return *kind->values; }, values);
    const auto threads = Schema<const Thread*>()
                             .add("thread", Type::thread, std::identity())
                             .add("count", Type::count, &Thread::events);
    return Schema<EventReport>()
        .add("over_time", Type::series, &EventReport::counts)
        .nest("events", Type::list, &EventReport::kinds, kinds)
        .nest("counters", Type::list, &EventReport::counters, counters, Visibility::layouts)
        .nest("threads", Type::list, &EventReport::threads, threads);
}

class EventProfile final : public Profile {
public:
    explicit EventProfile(const Pass& pass) : pass_(pass), steps_(pass.span()) {}

    Topics topics() const override { return {.events = true}; }

    void event_met(const Thread&, const ctf::Event& event, int64_t time) override {
        Kind& kind = kind_of(event);
        if (kind.row.count++ == 0) kind.row.first = time;
        kind.row.last = time;
        ++kind.row.counts[steps_.step_of(time)];
    }

    void counter_changed(const Thread&, const ctf::Event& event, int64_t, double value) override {
        if (!std::isfinite(value)) return;
        Kind& kind = kind_of(event);
        EventReport::Values values = kind.row.values.value_or(EventReport::Values{value, value, 0, 0});
        kind.sum += value;
        kind.row.values = {std::min(values.min, value), std::max(values.max, value),
                           kind.sum / double(++kind.value_count), value};
    }

    std::optional<Table> finish() override {
        result_.counts.resize(TimeSteps::count);
        for (auto& [name, kind] : kinds_) {
            for (size_t step = 0; step < TimeSteps::count; ++step)
                result_.counts[step] += kind.row.counts[step];
            result_.kinds.push_back(std::move(kind.row));
        }
        sort_descending(result_.kinds, [](const EventReport::Kind& kind) { return kind.count; });
        for (const Thread& thread : pass_.threads()) result_.threads.push_back(&thread);
        sort_descending(result_.threads, [](const Thread* thread) { return thread->events; });
        for (const EventReport::Kind& kind : result_.kinds) {
            if (kind.values) result_.counters.push_back(&kind);
        }
        return event_schema(pass_.span()).table(result_);
    }

private:
    struct Kind {
        EventReport::Kind row;
        double sum = 0;
        uint64_t value_count = 0;
    };

    [[gnu::always_inline]] Kind& kind_of(const ctf::Event& event) {
        Kind*& kind = element(by_class_, event.layout->number);
        if (kind == nullptr) [[unlikely]] {
            kind = &kinds_[event.name()];
            kind->row.name = event.name();
            kind->row.counts.resize(TimeSteps::count);
        }
        return *kind;
    }

    const Pass& pass_;
    TimeSteps steps_;
    std::map<std::string, Kind> kinds_;
    std::vector<Kind*> by_class_;
    EventReport result_;
};

}  // namespace

std::unique_ptr<Profile> event_profile(Pass& pass) { return std::make_unique<EventProfile>(pass); }

}  // namespace furrow::analysis
