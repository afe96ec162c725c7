#pragma once

#include <cstddef>
#include <cstdint>

namespace furrow::shm {

/// What is known of a block that was never freed. Traces hold the numbers of the first three.
enum class Verdict : uint8_t {
    /// Nothing points to it, or only blocks that it leads to itself.
    lost,
    /// Only lost blocks lead to it.
    indirectly_lost,
    /// Each way to it takes a pointer into the middle of a block.
    possibly_lost,
    /// No check at exit has covered it.
    unchecked,
    reachable,
    /// A report's suppression matches it, and it is not reachable.
    suppressed
};

inline constexpr size_t verdict_count = size_t(Verdict::suppressed) + 1;

/// In the order of Verdict.
inline constexpr const char* verdict_names[] = {"lost",      "indirectly_lost", "possibly_lost",
                                                "unchecked", "reachable",       "suppressed"};

/// Why a process that exits cannot check its blocks. Traces hold these numbers.
enum class CheckObstacle : uint8_t { none, late_start, sampling, sandbox, no_memory, no_proc, other_checker };

// Of the mean distance between two sampled allocations, in bytes.
inline constexpr uint64_t usual_sampling_interval = 512U << 10U;
inline constexpr uint64_t longest_sampling_interval = 1U << 30U;

}  // namespace furrow::shm
