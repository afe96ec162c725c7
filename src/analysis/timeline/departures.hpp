#pragma once

#include <vector>

#include "analysis/model/processes.hpp"

namespace furrow::analysis {

/// The processes that have ended, but whose heaps still count. As in the report of memory, a heap goes only
/// once another process uses its own, since exit handlers free blocks after the end has been recorded.
class Departures {
public:
    /// For Observer::process_ended().
    void note(const Process& process, int64_t time) {
        std::erase_if(ended_, [&](const auto& entry) { return entry.first == &process; });
        if (process.has_ended) ended_.emplace_back(&process, time);
    }

    /// Calls `withdraw(process, time)` for each but the `active` one, and forgets those.
    template <typename Withdraw>
    void take_others(const Process& active, const Withdraw& withdraw) {
        std::erase_if(ended_, [&](const auto& entry) {
            if (entry.first != &active) withdraw(*entry.first, entry.second);
            return entry.first != &active;
        });
    }

private:
    std::vector<std::pair<const Process*, int64_t>> ended_;
};

}  // namespace furrow::analysis
