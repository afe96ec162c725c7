#pragma once

#include "analysis/model/sorting.hpp"
#include "analysis/model/table.hpp"
#include "analysis/model/time_steps.hpp"
#include "analysis/trackers/pass.hpp"

namespace furrow::analysis {

/// One analysis: it sums up what a pass reports. It has cache lines of its own, because the two threads of a
/// pipelined pass update different profiles at once.
class alignas(64) Profile : public Observer {
public:
    /// Called once, after the pass. Returns a table with one row, which holds the totals and the lists, and
    /// which points into the profile. Returns nothing if the trace had none of the profile's events.
    virtual std::optional<Table> finish() = 0;
};

std::unique_ptr<Profile> memory_profile(Pass& pass);
std::unique_ptr<Profile> function_profile(Pass& pass);
std::unique_ptr<Profile> lock_profile(Pass& pass);
std::unique_ptr<Profile> range_profile(Pass& pass);
std::unique_ptr<Profile> cpu_profile(Pass& pass);
std::unique_ptr<Profile> event_profile(Pass& pass);

/// The percentiles and the histogram of some durations.
Schema<Distribution> duration_schema();

/// The row for `key`, which is added as `Row{}` if there is none.
template <typename Numbers, typename Row>
Row& row_for(Numbers& numbers, std::vector<Row>& rows, const typename Numbers::key_type& key) {
    return element(rows, numbers.try_emplace(key, rows.size()).first->second);
}

}  // namespace furrow::analysis
