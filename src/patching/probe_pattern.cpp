#include "patching/probe_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "filter/wildcard.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/trimmed.hpp"

namespace furrow::patching {
namespace {

using Types = std::vector<std::optional<Operand::Type>>;

std::optional<Operand::Type> parse_type(std::string word, std::string_view pattern) {
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (word.empty() || word == "_") return std::nullopt;
    if (word == "string" || word == "str" || word == "char*" || word == "char *") return Operand::string;
    if (word == "pointer" || word == "hex") return Operand::pointer;
    if (word == "float" || word == "double") return Operand::real;
    if (word == "int" || word == "int8" || word == "int16" || word == "int32" || word == "int64")
        return Operand::signed_integer;
    if (word == "unsigned" || word == "uint" || word == "uint8" || word == "uint16" || word == "uint32" ||
        word == "uint64")
        return Operand::unsigned_integer;
    throw UsageError(
        fmt::format("--probe: {} in {} is no type; use string, pointer, int, unsigned, float or _",
                    text::in_quotes(word), text::in_quotes(pattern)));
}

}  // namespace

ProbePattern::ProbePattern(std::string_view text) {
    const std::string_view whole = text::trimmed(text);
    const size_t open = whole.find('(');
    name = text::trimmed(whole.substr(0, open));
    if (name == "*") name = "*:*";
    if (name.find(':') == name.npos || name.starts_with(':') || name.ends_with(':') ||
        (open != whole.npos && !whole.ends_with(')')))
        throw UsageError(
            "--probe: expected PROVIDER:NAME or PROVIDER:NAME(TYPE,...), with * for any text, not " +
            text::in_quotes(text));
    if (open == whole.npos) return;
    for (std::string_view rest = whole.substr(open + 1); !rest.empty();) {
        const size_t end = std::min(rest.find(','), rest.size() - 1);
        types.push_back(parse_type(std::string(text::trimmed(rest.substr(0, end))), whole));
        rest.remove_prefix(end + 1);
    }
}

Types usual_types(std::string_view probe) {
    constexpr std::pair<std::string_view, size_t> leading_strings[] = {
        {"python:function__*", 2},           {"python:line", 2},
        {"python:import__find__load__*", 1}, {"python:audit", 1},
        {"postgresql:query__start", 1},      {"postgresql:query__done", 1},
        {"postgresql:query__parse__*", 1},   {"postgresql:query__rewrite__*", 1},
        {"postgresql:statement__status", 1}};
    const auto* found = std::ranges::find_if(
        leading_strings, [&](const auto& each) { return filter::matches_wildcard(each.first, probe); });
    return found != std::end(leading_strings) ? Types(found->second, Operand::string) : Types();
}

}  // namespace furrow::patching
