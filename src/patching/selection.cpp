#include "patching/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "filter/wildcard.hpp"
#include "os/error.hpp"
#include "symbols/names.hpp"
#include "text/printable.hpp"
#include "text/trimmed.hpp"

namespace furrow::patching {
namespace {

/// "sqlite3", "libsqlite3" and "libsqlite3.so.0" all name libsqlite3.so.0.8.6.
bool names_file(const std::string& pattern, std::string_view file) {
    return filter::matches_wildcard(pattern, file) ||
           std::ranges::any_of(std::array{pattern, "lib" + pattern}, [&](const std::string& stem) {
               return filter::matches_wildcard(stem + ".*", file) ||
                      filter::matches_wildcard(stem + "-*.so*", file);
           });
}

}  // namespace

FunctionPattern::FunctionPattern(std::string_view text, std::string_view option)
    : text_(text::trimmed(text)) {
    const size_t at = text_.find('@');
    function_ = text::trimmed(std::string_view(text_).substr(0, at));
    if (at != text_.npos) library_ = text::trimmed(std::string_view(text_).substr(at + 1));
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

bool serves_runtime(std::string_view path) {
    return std::ranges::any_of(
        std::array{"libc.so*", "libc-2.*", "libpthread*", "ld-linux*", "ld-2.*", "lib*malloc*", "lib*san.so*",
                   "libclang_rt.*"},
        [&](const char* pattern) { return filter::matches_wildcard(pattern, symbols::base_name(path)); });
}

}  // namespace furrow::patching
