#include "diff/wording.hpp"

#include <fmt/core.h>

#include <cmath>

#include "text/quantity.hpp"

namespace furrow::diff {

std::string title_of(analysis::Subject subject) {
    constexpr const char* titles[] = {"Memory", "Functions", "Locks", "Ranges", "CPU"};
    return titles[static_cast<size_t>(subject)];
}

std::string format_value(std::optional<double> value, Unit unit) {
    if (!value) return "-";
    const auto whole = static_cast<uint64_t>(std::min(std::round(*value), 1.8e19));
    return unit == Unit::nanoseconds ? text::format_duration(whole)
           : unit == Unit::bytes     ? text::format_size(whole)
                                     : text::format_count(whole);
}

std::string format_growth(const Change& change) {
    const double before = change.before.value_or(0), after = change.after.value_or(0);
    if (before == 0 || after == 0) return before == 0 ? "new" : "gone";
    const double ratio = after / before;
    return ratio >= 10 ? fmt::format("{:.0f}x", ratio) : fmt::format("{:+.0f}%", 100 * (ratio - 1));
}

std::string name_of(const Change& change) {
    return change.name.empty() && change.measure->adds_up ? "(all)" : change.name;
}

std::string source_of(const Change& change) {
    return change.frame != nullptr && change.frame->line != 0
               ? fmt::format("{}:{}", change.source, change.frame->line)
               : change.source;
}

std::string describe_rest(const Comparison& comparison, analysis::Subject subject) {
    const auto unchanged = comparison.unchanged.find(subject);
    if (unchanged == comparison.unchanged.end()) return {};
    const bool has_changes = std::ranges::any_of(
        comparison.changes, [&](const Change& change) { return change.measure->subject == subject; });
    return (has_changes ? "No change beyond noise in the other " : "No change beyond noise in ") +
           text::count_of(unchanged->second, "figure") + ".";
}

}  // namespace furrow::diff
