#include "analysis/profiles/typical_causes.hpp"

#include "analysis/model/sorting.hpp"

namespace furrow::analysis {
namespace {

constexpr size_t most_held = 100'000;
constexpr size_t fewest_compared = 10;
constexpr size_t largest_group = 1000;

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
    std::map<decltype(Cause().identity()), size_t> places;
    const auto add_group = [&](std::span<const Instance> group, uint64_t Comparison::Row::*mean) {
        std::vector<Cause> all;
        uint64_t samples = 0;
        uint64_t running = 0;
        uint64_t whole = 0;
        for (const Instance& instance : group) {
            std::ranges::move(
                finder.causes_of(histories.of(*instance.thread), instance.time, instance.left_out, 0),
                std::back_inserter(all));
            whole += instance.duration();
        }
        // A range that is too short for a sample of its own spends its time as those do that happen to have
        // one.
        const auto is_unsampled = [](const Cause& cause) { return cause.activity == unsampled_activity; };
        uint64_t unsampled = 0;
        for (const Cause& cause : all) {
            if (is_unsampled(cause)) unsampled += cause.duration;
            if (cause.kind != CauseKind::running || cause.count == 0) continue;
            samples += cause.count;
            running += cause.duration;
        }
        if (running != 0) std::erase_if(all, is_unsampled);
        for (Cause& cause : merge_causes(std::move(all))) {
            if (cause.kind == CauseKind::running && cause.count != 0)
                cause.duration += static_cast<uint64_t>(__uint128_t{unsampled} * cause.duration / running);
            const auto [place, is_new] = places.try_emplace(cause.identity(), result.rows.size());
            if (is_new) result.rows.push_back({cause});
            result.rows[place->second].*mean = cause.duration / group.size();
        }
        result.has_too_few_samples =
            result.has_too_few_samples || (samples < 4 * enough_samples && running + unsampled > whole / 10);
    };
    add_group(std::span(instances_).last(result.slowest_count), &Comparison::Row::slowest);
    add_group(
        std::span(instances_).subspan((instances_.size() - result.median_count) / 2, result.median_count),
        &Comparison::Row::median);
    sort_descending(result.rows, [](const Comparison::Row& row) {
        return std::max(row.slowest, row.median) - std::min(row.slowest, row.median);
    });
    return result;
}

}  // namespace furrow::analysis
