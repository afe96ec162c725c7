#include "symbols/names.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace furrow::symbols {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool contains_any(std::string_view text, Words parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

}  // namespace

std::string to_hexadecimal(std::string_view bytes) {
    std::string digits;
    for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
    return digits;
}

std::string demangle(std::string_view symbol) {
    symbol = symbol.substr(0, symbol.find('@', 1));
    for (const std::string_view suffix : {".constprop.", ".isra.", ".part.", ".cold", ".lto_priv.", ".llvm."})
        symbol = symbol.substr(0, symbol.find(suffix, 1));
    std::string name(symbol);
    if (!name.starts_with("_Z")) return name;
    const std::unique_ptr<char, decltype(&std::free)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    if (plain) name = plain.get();
    constexpr std::string_view tag = "[abi:";
    for (size_t at = 0; (at = name.find(tag, at)) != name.npos;)
        name.erase(at, std::min(name.find(']', at), name.size() - 1) + 1 - at);
    return name;
}

std::string_view without_return_type(std::string_view function) {
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at < function.size(); ++at) {
        if (depth == 0 && (function[at] == '(' || function.substr(at).starts_with("operator"))) break;
        depth += int(function[at] == '<') - int(function[at] == '>');
        if (depth == 0 && function[at] == ' ') start = at + 1;
    }
    return function.substr(start);
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_runtime_library(std::string_view path) {
    return starts_with_any(
        base_name(path),
        {"libc.so",       "libc-2.",        "libstdc++.so", "libc++.so",   "libc++abi.so", "libgcc_s.so",
         "libpthread.so", "libpthread-2.",  "libdl.so",     "libdl-2.",    "ld-linux",     "ld-2.",
         "ld-musl",       "libjemalloc.so", "libtcmalloc",  "libmimalloc", "libfurrow.so", "libfurrow-",
         "liblttng-ust",  "liburcu",        "[linux-vdso"});
}

Author author_of(const Frame& frame) {
    if (is_runtime_library(frame.binary) || frame.function == "_start" ||
        contains_any(frame.file, {"/include/c++/", "-linux-gnu/c++/", "/libstdc++-v3/"}) ||
        starts_with_any(without_return_type(frame.function),
                        {"std::", "__gnu_cxx::", "__gthread_", "operator new", "__cxa_"}))
        return Author::runtime;
    const bool is_installed_library = starts_with_any(frame.binary, {"/usr/lib", "/lib/", "/lib64/"}) &&
                                      contains_any(base_name(frame.binary), {".so"});
    return is_installed_library || frame.file.starts_with("/usr/include/") ? Author::system : Author::user;
}

}  // namespace furrow::symbols
