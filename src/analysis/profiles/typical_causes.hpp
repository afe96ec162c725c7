#pragma once

#include <random>

#include "analysis/profiles/causes.hpp"

namespace furrow::analysis {

/// The causes of the slowest 1% of one name's ranges, beside those of the ranges around its median.
struct Comparison {
    struct Row {
        Cause cause;
        /// Nanoseconds in the average range of each group.
        uint64_t slowest = 0;
        uint64_t median = 0;
    };

    uint64_t slowest_count = 0;
    uint64_t median_count = 0;
    /// Whether a group has so few samples that its time on the processor may well be in other functions.
    bool has_too_few_samples = false;
    /// The greatest difference first.
    std::vector<Row> rows = {};
};

Schema<Comparison> comparison_schema();

/// Holds a bounded, even choice of one name's ranges.
class RangeSample {
public:
    struct Instance {
        const Thread* thread;
        ctf::TimeRange time;
        uint64_t left_out;

        uint64_t duration() const { return elapsed(time.begin, time.end) - left_out; }
    };

    void add(const Instance& instance);
    /// Nothing if there are too few to have a median apart from the slowest.
    std::optional<Comparison> compare(CauseFinder& finder, const Histories& histories);

private:
    std::vector<Instance> instances_;
    uint64_t count_ = 0;
    /// It has a fixed seed, so that a trace always gives the same report.
    std::minstd_rand random_;  // NOLINT(cert-msc32-c, cert-msc51-cpp)
};

}  // namespace furrow::analysis
