#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "shm/layout.hpp"

namespace furrow::collector {

/// Why events are missing from a trace. The first ones are those of shm::Refusal, in its order.
enum class Loss : uint8_t {
    too_large,
    no_memory,
    lanes_busy,
    undescribed,
    full,
    overwritten,
    damaged,
    unwritable
};
inline constexpr size_t loss_count = 8;
static_assert(static_cast<size_t>(Loss::full) == shm::refusal_count);

/// What became of the events. Each one that a program wrote is counted once.
struct Tally {
    uint64_t kept = 0;
    uint64_t bytes = 0;
    std::array<uint64_t, loss_count> losses{};

    uint64_t& operator[](Loss cause) { return losses[static_cast<size_t>(cause)]; }
    uint64_t operator[](Loss cause) const { return losses[static_cast<size_t>(cause)]; }
    uint64_t lost() const { return std::accumulate(losses.begin(), losses.end(), uint64_t{0}); }

    Tally& operator+=(const Tally& other) {
        kept += other.kept;
        bytes += other.bytes;
        for (size_t cause = 0; cause < loss_count; ++cause) losses[cause] += other.losses[cause];
        return *this;
    }
};

}  // namespace furrow::collector
