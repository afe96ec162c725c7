#include "cli/selection_options.hpp"

#include "cli/completers.hpp"
#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {

Words split_lists(const Words& lists) {
    Words items;
    for (const std::string& list : lists) {
        items.emplace_back();
        for (size_t at = 0; at < list.size(); ++at) {
            if (list[at] == ',') {
                items.emplace_back();
                continue;
            }
            if (list[at] == '\\' && at + 1 < list.size()) items.back() += list[at++];
            items.back() += list[at];
        }
    }
    return items;
}

void SelectionOptions::add_to(Options& options, const Words& traces) {
    const Completer events = [&traces] { return completers::recorded_events(traces); };
    options.repeated("-e,--event", "PATTERN", patterns_, "Only events with such a name; * is any text",
                     events);
    options.repeated("-x,--exclude", "PATTERN", exclusions_, "No events with such a name", events);
    options.value("--filter", "EXPR", filter_, "Only events for which this holds, as in lttng-event-rule(7)");
    options.repeated("--pid", "PID", pids_, "Only this process");
    options.repeated("--thread", "THREAD", threads_, "Only threads with this id or name; * is any text");
    options.value("-b,--begin", "TIME", begin_,
                  "From this time on: +DURATION after the first event, hh:mm[:ss[.n]], YYYY-MM-DD "
                  "[hh:mm[:ss[.n]]] or SECONDS[.n]");
    options.value("--end", "TIME", end_, "Up to and including this time");
    options.value("-t,--timerange", "BEGIN,END", range_, "Both at once");
    options.flag("--clock-gmt", is_utc_, "Read and print times in UTC");
}

view::TypedSelection SelectionOptions::typed() const {
    view::TypedSelection typed{.patterns = split_lists(patterns_),
                               .exclusions = split_lists(exclusions_),
                               .filter = filter_,
                               .threads = {{}, split_lists(threads_)},
                               .begin = begin_,
                               .end = end_,
                               .is_utc = is_utc_};
    for (const std::string& pid : split_lists(pids_))
        typed.threads.pids.push_back(text::parse_count(pid, "--pid"));
    if (range_) {
        if (begin_ || end_) throw UsageError("--timerange cannot be used with --begin or --end");
        const bool has_brackets = range_->starts_with('[') && range_->ends_with(']');
        const Words bounds = split_lists({has_brackets ? range_->substr(1, range_->size() - 2) : *range_});
        if (bounds.size() != 2) throw UsageError("--timerange takes BEGIN,END");
        typed.begin = bounds[0];
        typed.end = bounds[1];
        typed.is_one_option = true;
    }
    return typed;
}

}  // namespace furrow::cli
