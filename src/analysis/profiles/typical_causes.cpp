#include "analysis/profiles/typical_causes.hpp"

#include "analysis/model/sorting.hpp"

namespace furrow::analysis {
namespace {

constexpr size_t most_held = 100'000;
constexpr size_t fewest_compared = 10;
constexpr size_t largest_group = 1000;
/// Nanoseconds. A sample costs its thread some 20 µs, so among shorter ranges the slowest are simply those
/// that were sampled, and their functions tell nothing.
constexpr uint64_t shortest_sampled_range = 200'000;

struct Totals {
    uint64_t whole = 0;
    uint64_t running = 0;
    uint64_t samples = 0;
};

Totals totals_of(const std::vector<Cause>& causes) {
    Totals totals;
    for (const Cause& cause : causes) {
        totals.whole += cause.duration;
        if (cause.kind != CauseKind::running) continue;
        totals.running += cause.duration;
        totals.samples += cause.count;
    }
    return totals;
}

}  // namespace

Schema<Comparison> comparison_schema() {
    using Row = Comparison::Row;
    const auto rows =
        Schema<Row>()
            .add("kind", Type::text,
                 [](const Row& row) { return std::string(cause_kind_names[size_t(row.cause.kind)]); })
            .add("description", Type::text,
                 [](const Row& row) { return row.cause.description(&symbols::Frame::name); })
            .add("slowest_ns", Type::duration, &Row::slowest)
            .add("median_ns", Type::duration, &Row::median)
            .add("stack", Type::stack, [](const Row& row) { return row.cause.stack; })
            .add_for_layouts("place", Type::frame, [](const Row& row) { return row.cause.place; });
    return Schema<Comparison>()
        .add("slowest_count", Type::count, &Comparison::slowest_count)
        .add("median_count", Type::count, &Comparison::median_count)
        .add("too_few_samples", Type::flag, &Comparison::has_too_few_samples)
        .nest("causes", Type::list, &Comparison::rows, rows);
}

void RangeSample::add(const Instance& instance) {
    if (++count_ <= most_held) return instances_.push_back(instance);
    if (const uint64_t place = std::uniform_int_distribution<uint64_t>(0, count_ - 1)(random_);
        place < most_held)
        instances_[place] = instance;
}

std::optional<Comparison> RangeSample::compare(CauseFinder& finder, const Histories& histories) {
    if (instances_.size() < fewest_compared) return std::nullopt;
    std::ranges::stable_sort(instances_, {}, &Instance::duration);
    Comparison result{.slowest_count = (instances_.size() + 99) / 100,
                      .median_count = std::clamp<size_t>(instances_.size() / 5, 1, largest_group)};
    const auto causes_of = [&](std::span<const Instance> group) {
        std::vector<Stretch> stretches;
        uint64_t left_out = 0;
        for (const Instance& instance : group) {
            stretches.push_back({histories.of(*instance.thread), instance.time});
            left_out += instance.left_out;
        }
        return finder.causes_of(stretches, left_out, 0);
    };
    const std::vector<Cause> slowest = causes_of(std::span(instances_).last(result.slowest_count));
    const std::vector<Cause> usual = causes_of(
        std::span(instances_).subspan((instances_.size() - result.median_count) / 2, result.median_count));
    const bool is_brief = totals_of(slowest).running < shortest_sampled_range * result.slowest_count;

    std::map<Cause::Identity, size_t> places;
    const auto add_group = [&](const std::vector<Cause>& causes, uint64_t count,
                               uint64_t Comparison::Row::*mean) {
        for (Cause cause : causes) {
            if (is_brief && cause.kind == CauseKind::running)
                cause = {.kind = CauseKind::running, .activity = "running", .duration = cause.duration};
            const auto [place, is_new] = places.try_emplace(cause.identity(), result.rows.size());
            if (is_new) result.rows.push_back({cause});
            result.rows[place->second].*mean += cause.duration / count;
        }
        const Totals totals = totals_of(causes);
        if ((is_brief || totals.samples < 4 * enough_samples) && totals.running > totals.whole / 10)
            result.has_too_few_samples = true;
    };
    add_group(slowest, result.slowest_count, &Comparison::Row::slowest);
    add_group(usual, result.median_count, &Comparison::Row::median);
    sort_descending(result.rows, [](const Comparison::Row& row) {
        return std::max(row.slowest, row.median) - std::min(row.slowest, row.median);
    });
    return result;
}

}  // namespace furrow::analysis
