#include "patching/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/names.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::patching {

bool Findings::has_any_match() const {
    return std::ranges::any_of(outcomes_, [](const auto& each) { return each.second.has_match; });
}

bool Findings::awaits_library() const {
    return std::ranges::any_of(
        outcomes_, [](const auto& each) { return !each.first.library.empty() && !each.second.has_looked; });
}

void Findings::note_miss(const Search& search, std::span<const std::string> names) {
    Outcome& outcome = outcomes_[search];
    outcome.has_looked = true;
    if (std::optional<std::string> name = text::nearest(search.name, names)) outcome.nearest.push_back(*name);
}

void Findings::note_omission(std::string_view path, const Omission& omission) {
    omissions_[{std::string(path), std::string(omission.reason)}].insert(omission.name);
}

std::string Findings::explain_miss(const Search& search, const Outcome& outcome) const {
    const std::string start = fmt::format("{} {}", search.option, text::in_quotes(search.text));
    if (!outcome.has_looked && !search.library.empty()) {
        std::vector<std::string> stems;
        for (const std::string& path : files_) {
            const std::string_view file = symbols::base_name(path);
            stems.emplace_back(search.library.find('.') == file.npos ? file.substr(0, file.find(".so"))
                                                                     : file);
        }
        return start + " matches no library that was loaded" + text::suggestion(search.library, stems);
    }
    const bool is_probe = search.option == "--probe";
    std::string advice = text::suggestion(search.name, outcome.nearest);
    if (advice.empty()) advice = "; 'furrow probes FILE' lists them";
    if (outcome.nearest.empty() && !is_probe && !stripped_.empty())
        advice = "; " + stripped_ + " is stripped, so install its debug file or use a build with symbols";
    return start + (is_probe ? " matches no probe" : " matches no function") + advice;
}

std::vector<std::string> Findings::warnings() const {
    constexpr size_t most_named = 8;
    std::vector<std::string> warnings(others_.begin(), others_.end());
    for (const auto& [search, outcome] : outcomes_) {
        if (!outcome.has_match && !files_.empty()) warnings.push_back(explain_miss(search, outcome));
    }
    for (const auto& [place, names] : omissions_) {
        std::string list;
        size_t count = 0;
        for (auto name = names.begin(); name != names.end() && count < most_named; ++name)
            list += (count++ == 0 ? "" : ", ") + *name;
        if (count < names.size())
            list += fmt::format(" and {} more, which 'furrow probes --skipped' lists",
                                text::format_count(names.size() - count));
        warnings.push_back(
            fmt::format("skipped in {}, since {}: {}", symbols::base_name(place.first), place.second, list));
    }
    return warnings;
}

}  // namespace furrow::patching
