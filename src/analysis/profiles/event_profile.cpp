#include <cmath>

#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {
namespace {

class EventProfile final : public Profile {
public:
    explicit EventProfile(const Pass& pass) : steps_(pass.span()) {}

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

    void add_to(Report& report) override {
        EventReport& result = report.events.emplace();
        result.counts.resize(TimeSteps::count);
        for (auto& [name, kind] : kinds_) {
            for (size_t step = 0; step < TimeSteps::count; ++step)
                result.counts[step] += kind.row.counts[step];
            result.kinds.push_back(std::move(kind.row));
        }
        sort_descending(result.kinds, [](const EventReport::Kind& kind) { return kind.count; });
        for (const Thread& thread : report.pass->threads()) result.threads.push_back(&thread);
        sort_descending(result.threads, [](const Thread* thread) { return thread->events; });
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

    TimeSteps steps_;
    std::map<std::string, Kind> kinds_;
    std::vector<Kind*> by_class_;
};

}  // namespace

std::unique_ptr<Profile> event_profile(Pass& pass) { return std::make_unique<EventProfile>(pass); }

}  // namespace furrow::analysis
