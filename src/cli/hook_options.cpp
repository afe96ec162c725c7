#include "cli/hook_options.hpp"

#include "injection/injection.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {

void HookOptions::add_to(Options& options) {
    options.repeated("--call", "PATTERN[@LIBRARY]", calls_,
                     "Record the calls of these functions of any binary, with * for any text");
    options.flag("--arguments", arguments_, "With --call: also record arguments and results, by DWARF");
    options.value("--min-duration", "TIME", min_duration_, "Record only the calls that last this long");
    options.number(
        "--max-depth", "N", max_depth_,
        [](std::string_view word, std::string_view option) {
            return text::parse_count(word, option, UINT32_MAX - 1);
        },
        "Record only N levels of calls, counted from the function of --under if there is one");
    options.repeated("--under", "PATTERN", under_, "Record only such functions and what they call");
    options.repeated("--except", "PATTERN", except_, "Record neither such functions nor what they call");
    options.repeated("--probe", "PROVIDER:NAME", probes_,
                     "Record these USDT probes; 'furrow probes' lists them");
}

patching::Selection HookOptions::selection(const std::optional<std::string>& functions) const {
    const std::string limit = min_duration_      ? "--min-duration"
                              : max_depth_       ? "--max-depth"
                              : !under_.empty()  ? "--under"
                              : !except_.empty() ? "--except"
                                                 : "";
    const std::string first = !calls_.empty() ? "--call" : !probes_.empty() ? "--probe" : limit;
    if (arguments_ && calls_.empty()) throw UsageError("--arguments applies only to --call");
    if (!limit.empty() && calls_.empty() && !functions)
        throw UsageError(limit + " applies only to --call and --functions");
    if (first.empty()) return {};
    if (functions == "fast")
        throw UsageError("--functions=fast cannot go with " + first + "; use --functions");
    injection::require_support(first);

    patching::Selection selection;
    for (const std::string& text : calls_) selection.calls.emplace_back(text, "--call");
    for (const std::string& text : under_) selection.under.emplace_back(text, "--under");
    for (const std::string& text : except_) selection.except.emplace_back(text, "--except");
    for (const std::string& text : probes_) selection.probes.emplace_back(text);
    const std::optional<uint64_t> nanoseconds = text::read_nanoseconds(min_duration_.value_or("0"), 1000);
    if (!nanoseconds)
        throw UsageError("--min-duration takes a time such as 50us or 1.5ms, not " +
                         text::in_quotes(min_duration_.value_or("")));
    if (max_depth_ == 0) throw UsageError("--max-depth takes a number from 1 on");
    selection.min_duration = *nanoseconds;
    selection.max_depth = static_cast<uint32_t>(max_depth_.value_or(UINT32_MAX));
    selection.records_arguments = arguments_;
    selection.has_instrumented = functions.has_value();
    return selection;
}

}  // namespace furrow::cli
