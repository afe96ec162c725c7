#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {

Schema<Distribution> duration_schema() {
    const auto quantile = [](unsigned thousandths) {
        return [=](const Distribution& durations) { return durations.quantile(thousandths); };
    };
    return Schema<Distribution>()
        .add("min_ns", Type::duration, &Distribution::min)
        .add("mean_ns", Type::duration, &Distribution::mean)
        .add("p50_ns", Type::duration, quantile(500))
        .add("p90_ns", Type::duration, quantile(900))
        .add("p95_ns", Type::duration, quantile(950))
        .add("p99_ns", Type::duration, quantile(990))
        .add("p999_ns", Type::duration, quantile(999))
        .add("max_ns", Type::duration, &Distribution::max)
        .add("histogram", Type::histogram, [](const Distribution& durations) { return &durations; });
}

}  // namespace furrow::analysis
