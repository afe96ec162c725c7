#include <cmath>

#include "analysis/model/grouping.hpp"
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
        /// Null without --by.
        const Grouping::Group* group = nullptr;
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
    const auto kinds = grouped_name_schema<Kind>()
                           .add("count", Type::count, &Kind::count)
                           .add("per_second", Type::rate,
                                [=](const Kind& kind) { return static_cast<double>(kind.count) / seconds; })
                           .add("first_ns", Type::time, &Kind::first)
                           .add("last_ns", Type::time, &Kind::last)
                           .add("over_time", Type::series, &Kind::counts)
                           .nest("values", Type::record, &Kind::values, values);
    const auto counters =
        Schema<const Kind*>()
            .include(
                [](const Kind* kind) -> auto& { return *kind; }, grouped_name_schema<Kind>())
            .include(
                [](const Kind* kind) -> auto& { return *kind->values; }, values);
    const auto threads = Schema<const Thread*>()
                             .add("thread", Type::thread, std::identity())
                             .add("count", Type::count, &Thread::selected_events);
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

    void event_met(const Thread& thread, const ctf::Event& event, int64_t time) override {
        Kind& kind = *(latest_ = grouping_.is_used() ? &group_of(thread, event) : &kind_of(event));
        if (kind.row.count++ == 0) kind.row.first = time;
        kind.row.last = time;
        ++kind.row.counts[steps_.step_of(time)];
    }

    void counter_changed(const Thread&, const ctf::Event&, int64_t, double value) override {
        if (!std::isfinite(value)) return;
        Kind& kind = *latest_;
        EventReport::Values values = kind.row.values.value_or(EventReport::Values{value, value, 0, 0});
        kind.sum += value;
        kind.row.values = {std::min(values.min, value), std::max(values.max, value),
                           kind.sum / double(++kind.value_count), value};
    }

    std::optional<Table> finish() override {
        result_.counts.resize(TimeSteps::count);
        for (auto& [key, kind] : kinds_) {
            if (kind.row.count == 0) continue;
            for (size_t step = 0; step < TimeSteps::count; ++step)
                result_.counts[step] += kind.row.counts[step];
            result_.kinds.push_back(std::move(kind.row));
        }
        sort_descending(result_.kinds, [](const EventReport::Kind& kind) { return kind.count; });
        for (const Thread& thread : pass_.threads()) {
            if (thread.selected_events() != 0) result_.threads.push_back(&thread);
        }
        sort_descending(result_.threads, [](const Thread* thread) { return thread->selected_events(); });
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
        /// Stands for the name.
        uint32_t number = 0;
    };

    /// Each function has its own events for its arguments and its result. They would crowd out all others.
    std::string row_name(const ctf::Event& event) const {
        const Role role = pass_.vocabulary()[*event.layout].role;
        if (role != Role::call_arguments && role != Role::call_result) return event.name();
        return event.name().substr(0, event.name().find(':')) + ":*";
    }

    [[gnu::always_inline]] Kind& kind_of(const ctf::Event& event) {
        Kind*& kind = element(by_class_, event.layout->number);
        if (kind == nullptr) [[unlikely]] {
            const std::string name = row_name(event);
            kind = &kinds_[{name, no_group}];
            if (kind->row.name.empty()) kind->number = static_cast<uint32_t>(kinds_.size());
            kind->row.name = name;
            kind->row.counts.resize(TimeSteps::count);
        }
        return *kind;
    }

    [[gnu::noinline]] Kind& group_of(const Thread& thread, const ctf::Event& event) {
        values_.clear();
        grouping_.read(thread, event, values_);
        const uint32_t group = grouping_.number_of(kind_of(event).number, values_);
        Kind*& kind = element(by_group_, group);
        if (kind == nullptr) {
            kind = &kinds_[{row_name(event), group}];
            kind->row = {.name = row_name(event),
                         .counts = std::vector<uint64_t>(TimeSteps::count),
                         .group = &grouping_[group]};
        }
        return *kind;
    }

    static constexpr uint32_t no_group = UINT32_MAX;

    const Pass& pass_;
    TimeSteps steps_;
    Grouping grouping_{pass_.options().groups, pass_.catalog().event_classes()};
    Grouping::Values values_;
    /// By name and group.
    std::map<std::pair<std::string, uint32_t>, Kind> kinds_;
    /// That of the current event.
    Kind* latest_ = nullptr;
    std::vector<Kind*> by_group_;
    std::vector<Kind*> by_class_;
    EventReport result_;
};

}  // namespace

std::unique_ptr<Profile> event_profile(Pass& pass) { return std::make_unique<EventProfile>(pass); }

}  // namespace furrow::analysis
