#include "symbols/rust_names.hpp"

#include <demangle.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace furrow::symbols {
namespace {

bool is_in_standard_crate(std::string_view path) {
    constexpr std::string_view crates[] = {"alloc::", "core::", "std::", "hashbrown::"};
    return std::ranges::any_of(crates, [&](std::string_view crate) { return path.starts_with(crate); });
}

/// A method is named "<TYPE>::f" or "<TYPE as TRAIT>::f". Only the crate of the type or that of the trait can
/// have defined it.
bool is_standard_function(std::string_view name) {
    if (!name.starts_with('<')) return is_in_standard_crate(name);
    constexpr std::string_view separator = " as ";
    size_t end = 1;
    for (int depth = 1; end < name.size() && depth > 0; ++end) {
        if (depth == 1 && name.substr(end).starts_with(separator)) break;
        depth += int(name[end] == '<') - int(name[end] == '>' && name[end - 1] != '-');
    }
    const std::string_view rest = name.substr(end);
    if (rest.starts_with(separator) && !is_in_standard_crate(rest.substr(separator.size()))) return false;
    std::string_view type = name.substr(1, end - 1);
    for (const std::string_view prefix : {"&", "mut ", "dyn "}) {
        if (type.starts_with(prefix)) type.remove_prefix(prefix.size());
    }
    // Slices, tuples, numbers and type parameters have no crate.
    return is_in_standard_crate(type) || type.substr(0, type.find_first_of("<[(")).find("::") == type.npos;
}

}  // namespace

std::optional<std::string> demangle_rust(std::string_view symbol) {
    const std::unique_ptr<char, decltype(&std::free)> name(
        rust_demangle(std::string(symbol).c_str(), DMGL_NO_OPTS), std::free);
    return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

bool is_rusts_library(const Frame& frame) {
    // Where rustup's and the distributions' builds say that its source is.
    constexpr std::string_view folders[] = {"/rustc/", "/rust/deps/", "/usr/src/rustc-"};
    if (frame.file.ends_with(".rs") &&
        (frame.file.find("/rustlib/src/") != std::string::npos ||
         std::ranges::any_of(folders, [&](std::string_view top) { return frame.file.starts_with(top); })))
        return true;
    // A program in C++ may well have a namespace named `core`.
    return frame.function.starts_with("__rdl_") || frame.function.starts_with("__rustc::__rdl_") ||
           (frame.is_rust && is_standard_function(frame.function));
}

}  // namespace furrow::symbols
