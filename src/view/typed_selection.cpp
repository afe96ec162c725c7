#include "view/typed_selection.hpp"

#include "filter/compiler.hpp"
#include "text/printable.hpp"
#include "view/typed_time.hpp"

namespace furrow::view {

analysis::Selection TypedSelection::parse() const {
    analysis::Selection selection{{patterns, exclusions, filter ? filter::compile(*filter) : ""}, threads};
    const auto add = [&](const char* option, const std::string& word) {
        selection.options.append(" ").append(option).append(" ").append(text::printable_shell_word(word));
    };
    for (const std::string& pattern : patterns) add("-e", pattern);
    for (const std::string& pattern : exclusions) add("-x", pattern);
    if (filter) add("--filter", *filter);
    for (const uint64_t pid : threads.pids) add("--pid", std::to_string(pid));
    for (const std::string& thread : threads.threads) add("--thread", thread);
    if (!begin && !end) return selection;

    const auto parse_time = [&](const char* option,
                                const std::optional<std::string>& word) -> std::optional<TypedTime> {
        if (!word) return std::nullopt;
        add(option, *word);
        return TypedTime(*word, is_one_option ? "--timerange" : option, is_utc);
    };
    const std::optional<TypedTime> first = parse_time("--begin", begin);
    const std::optional<TypedTime> last = parse_time("--end", end);
    selection.find_window = [=](const ctf::Catalog& catalog) { return resolve_range(first, last, catalog); };
    if (is_utc) selection.options += " --clock-gmt";
    return selection;
}

}  // namespace furrow::view
