#pragma once

#include "analysis/model/sorting.hpp"
#include "analysis/profiles/report.hpp"

// One analysis for each subject, each in the file of its name.
namespace furrow::analysis {

/// On cache lines of its own, as two threads run profiles at once.
class alignas(64) Profile : public Observer {
public:
    /// After the walk. It adds nothing if it has met none of its events.
    virtual void add_to(Report& report) = 0;
};

std::unique_ptr<Profile> memory_profile(Pass& pass);
std::unique_ptr<Profile> function_profile(Pass& pass);
std::unique_ptr<Profile> lock_profile(Pass& pass);
std::unique_ptr<Profile> range_profile(Pass& pass);
std::unique_ptr<Profile> event_profile(Pass& pass);

/// The row for `key`, which is added as `Row{}` if there is none.
template <typename Numbers, typename Row>
Row& row_for(Numbers& numbers, std::vector<Row>& rows, const typename Numbers::key_type& key) {
    return element(rows, numbers.try_emplace(key, rows.size()).first->second);
}

}  // namespace furrow::analysis
