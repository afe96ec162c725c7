#include "patching/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "filter/wildcard.hpp"
#include "os/error.hpp"
#include "symbols/names.hpp"
#include "text/printable.hpp"

namespace furrow::patching {
namespace {

using Types = std::vector<std::optional<Operand::Type>>;

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

/// "sqlite3", "libsqlite3" and "libsqlite3.so.0" all name libsqlite3.so.0.8.6.
bool names_file(const std::string& pattern, std::string_view file) {
    return filter::matches_wildcard(pattern, file) ||
           std::ranges::any_of(std::array{pattern, "lib" + pattern}, [&](const std::string& stem) {
               return filter::matches_wildcard(stem + ".*", file) ||
                      filter::matches_wildcard(stem + "-*.so*", file);
           });
}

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

FunctionPattern::FunctionPattern(std::string_view text, std::string_view option) : text_(trimmed(text)) {
    const size_t at = text_.find('@');
    function_ = trimmed(std::string_view(text_).substr(0, at));
    if (at != text_.npos) library_ = trimmed(std::string_view(text_).substr(at + 1));
    if (function_.empty() || (at != text_.npos && library_.empty()))
        throw UsageError(fmt::format("{}: expected FUNCTION or FUNCTION@LIBRARY, with * for any text, not {}",
                                     option, text::in_quotes(text)));
    if (library_.find('/') == library_.npos) return;
    // The kernel names a mapped file by its real path.
    std::error_code error;
    if (std::filesystem::path real = std::filesystem::canonical(library_, error); !error) library_ = real;
}

bool FunctionPattern::looks_in(std::string_view path, std::string_view soname) const {
    if (library_.empty()) {
        const std::string_view file = symbols::base_name(path);
        const bool is_runtime = symbols::is_runtime_library(path) || serves_runtime(path) ||
                                file.starts_with("libm.so") || file.starts_with("libm-2.");
        // The loader has private copies of some of libc's functions.
        return !file.starts_with("ld-linux") && (!function_.starts_with('*') || !is_runtime);
    }
    if (library_.find('/') != library_.npos) return filter::matches_wildcard(library_, path);
    return names_file(library_, symbols::base_name(path)) ||
           (!soname.empty() && names_file(library_, soname));
}

ProbePattern::ProbePattern(std::string_view text) {
    const std::string_view whole = trimmed(text);
    const size_t open = whole.find('(');
    name = trimmed(whole.substr(0, open));
    if (name == "*") name = "*:*";
    if (name.find(':') == name.npos || name.starts_with(':') || name.ends_with(':') ||
        (open != whole.npos && !whole.ends_with(')')))
        throw UsageError(
            "--probe: expected PROVIDER:NAME or PROVIDER:NAME(TYPE,...), with * for any text, not " +
            text::in_quotes(text));
    if (open == whole.npos) return;
    for (std::string_view rest = whole.substr(open + 1); !rest.empty();) {
        const size_t end = std::min(rest.find(','), rest.size() - 1);
        types.push_back(parse_type(std::string(trimmed(rest.substr(0, end))), whole));
        rest.remove_prefix(end + 1);
    }
}

bool serves_runtime(std::string_view path) {
    return std::ranges::any_of(
        std::array{"libc.so*", "libc-2.*", "libpthread*", "ld-linux*", "ld-2.*", "lib*malloc*", "lib*san.so*",
                   "libclang_rt.*"},
        [&](const char* pattern) { return filter::matches_wildcard(pattern, symbols::base_name(path)); });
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
