#pragma once

#include "analysis/report.hpp"

// One analysis for each subject, each in the file of its name.
namespace furrow::analysis {

/// On cache lines of its own, as two threads run profiles at once.
class alignas(64) Profile : public Observer {
public:
    /// After the walk. It adds nothing if it has met none of its events.
    virtual void add_to(Report& report) = 0;
};

std::unique_ptr<Profile> memory_profile(Walk& walk);
std::unique_ptr<Profile> function_profile(Walk& walk);
std::unique_ptr<Profile> lock_profile(Walk& walk);
std::unique_ptr<Profile> range_profile(Walk& walk);
std::unique_ptr<Profile> event_profile(Walk& walk);

/// The place of the innermost of the frames that are most likely the user's own; zero if there are none.
inline size_t own_frame(const symbols::Frames& frames) {
    return static_cast<size_t>(std::ranges::min_element(frames, {}, &symbols::Frame::author) -
                               frames.begin());
}

/// The frames after the first, without those of the runtime, such as std::function's or what calls main(),
/// unless the first is one too.
inline symbols::Frames callers_in(const symbols::Frames& stack) {
    symbols::Frames callers;
    for (size_t index = 1; index < stack.size(); ++index) {
        if (stack[index]->author != symbols::Author::runtime || stack[0]->author == symbols::Author::runtime)
            callers.push_back(stack[index]);
    }
    return callers;
}

/// Stable, so that a report is the same each time.
template <typename Row, typename Key>
void sort_falling(std::vector<Row>& rows, Key key) {
    std::stable_sort(rows.begin(), rows.end(),
                     [&](const Row& left, const Row& right) { return key(left) > key(right); });
}

/// The row for `key`, which is added as `Row{}` if there is none.
template <typename Numbers, typename Row>
Row& row_for(Numbers& numbers, std::vector<Row>& rows, const typename Numbers::key_type& key) {
    return element(rows, numbers.try_emplace(key, rows.size()).first->second);
}

}  // namespace furrow::analysis
