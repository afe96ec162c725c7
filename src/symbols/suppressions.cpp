#include "symbols/suppressions.hpp"

#include <algorithm>

#include "filter/wildcard.hpp"
#include "os/error.hpp"
#include "os/file.hpp"
#include "text/printable.hpp"
#include "text/trimmed.hpp"

namespace furrow::symbols {
namespace {}  // namespace

Suppression::Suppression(std::string_view pattern) : pattern_(pattern) {
    const bool is_tied_to_start = pattern.starts_with('^');
    const bool is_tied_to_end = pattern.ends_with('$');
    if (is_tied_to_start) pattern.remove_prefix(1);
    if (is_tied_to_end) pattern.remove_suffix(1);
    if (!is_tied_to_start) wildcard_ += '*';
    for (const char letter : pattern) wildcard_.append(letter == '\\' ? 2 : 1, letter);
    if (!is_tied_to_end) wildcard_ += '*';
}

bool Suppression::matches(const Frames& stack) const {
    const auto fits = [this](const std::string& name) {
        return !name.empty() && filter::matches_wildcard(wildcard_, name);
    };
    return std::ranges::any_of(stack, [&](const Frame* frame) {
        return fits(frame->function) || fits(frame->file) || fits(frame->binary);
    });
}

std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    constexpr std::string_view prefix = "leak:";
    constexpr size_t longest_quote = 60;
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::vector<Suppression> suppressions;
    for (size_t number = 1; !text.empty(); ++number) {
        const size_t length = std::min(text.find('\n'), text.size());
        const std::string_view line = text::trimmed(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
        if (line.empty() || line.starts_with('#')) continue;
        const auto failure = [&](const std::string& why) {
            return Error(std::string(file) + ":" + std::to_string(number) + ": " + why);
        };
        if (line.find('\0') != std::string_view::npos) throw failure("this is not text in UTF-8");
        if (line == "{") throw failure("this looks like Valgrind's format; write lines of leak:PATTERN");
        if (!line.starts_with(prefix))
            throw failure(text::in_quotes(line.substr(0, longest_quote)) +
                          " is not of the form leak:PATTERN");
        const std::string_view pattern = text::trimmed(line.substr(prefix.size()));
        if (pattern.empty()) throw failure("the pattern is missing; leak:* suppresses everything");
        suppressions.emplace_back(pattern);
    }
    return suppressions;
}

std::vector<Suppression> read_suppressions(const std::vector<std::string>& paths) {
    std::vector<Suppression> all;
    for (const std::string& path : paths)
        std::ranges::move(parse_suppressions(os::read_file(path), path), std::back_inserter(all));
    return all;
}

}  // namespace furrow::symbols
