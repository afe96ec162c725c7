#include "symbols/names.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "filter/wildcard.hpp"
#include "symbols/rust_names.hpp"

namespace furrow::symbols {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool contains_any(std::string_view text, Words parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

/// These wrappers of the allocator return a block to their caller, and keep none for themselves.
constexpr std::string_view common_wrappers[] = {
    // gnulib, libiberty, bash, git and many others
    "xmalloc", "xmallocz", "xcalloc", "xrealloc", "xreallocarray", "xzalloc", "xnmalloc", "xnrealloc",
    "x2realloc", "x2nrealloc", "xpalloc", "ximalloc", "xicalloc", "xirealloc", "xcharalloc", "xmemdup",
    "xmemdupz", "xstrdup", "xstrndup", "sh_xmalloc", "sh_xrealloc",
    // GLib
    "g_malloc*", "g_realloc*", "g_try_malloc*", "g_try_realloc*", "g_aligned_alloc*", "g_slice_alloc*",
    "g_memdup*", "g_strdup", "g_strndup",
    // Interpreters
    "Perl_safesys*", "Perl_savepv", "Perl_savepvn", "PyMem_*", "_PyMem_*", "PyObject_Malloc",
    "PyObject_Calloc", "PyObject_Realloc", "_PyObject_Malloc", "_PyObject_Calloc", "_PyObject_Realloc",
    "ruby_xmalloc*", "ruby_xcalloc", "ruby_xrealloc*",
    // A class's own allocator, and the entries to a Rust program's
    "*::operator new", "*::operator new[]", "*__rust_alloc", "*__rust_alloc_zeroed", "*__rust_realloc",
    // OpenSSL
    "CRYPTO_malloc", "CRYPTO_zalloc", "CRYPTO_realloc", "CRYPTO_strdup"};

/// Also without what follows them, such as "const".
std::string_view without_parameters(std::string_view function) {
    int depth = 0;
    for (size_t at = function.rfind(')') + 1; at-- > 0;) {
        depth += int(function[at] == ')') - int(function[at] == '(');
        if (depth == 0) return function.substr(0, at);
    }
    return function;
}

bool wraps_allocator(std::string_view function, std::span<const std::string> allocators) {
    const std::string_view name = bare_name(function);
    const auto has_name = [&](std::string_view pattern) { return filter::matches_wildcard(pattern, name); };
    const auto is_given = [&](std::string_view pattern) {
        return has_name(pattern) || filter::matches_wildcard(pattern, function);
    };
    return !function.empty() &&
           (std::ranges::any_of(common_wrappers, has_name) || std::ranges::any_of(allocators, is_given));
}

}  // namespace

std::string to_hexadecimal(std::string_view bytes) {
    std::string digits;
    for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
    return digits;
}

std::string demangle(std::string_view symbol) {
    symbol = symbol.substr(0, symbol.find('@', 1));
    // First, since Rust's legacy names are also valid ones of C++, and have dots of their own.
    if (std::optional<std::string> name = demangle_rust(symbol)) return std::move(*name);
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

std::string_view bare_name(std::string_view function) {
    return without_return_type(without_parameters(function));
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_runtime_library(std::string_view path) {
    return starts_with_any(
        base_name(path),
        {"libc.so",       "libc-2.",        "libstdc++.so", "libc++.so",   "libc++abi.so", "libgcc_s.so",
         "libpthread.so", "libpthread-2.",  "libdl.so",     "libdl-2.",    "ld-linux",     "ld-2.",
         "ld-musl",       "libjemalloc.so", "libtcmalloc",  "libmimalloc", "libfurrow.so", "libfurrow-",
         "liblttng-ust",  "liburcu",        "[linux-vdso",  "[vdso]"});
}

bool is_packaged(std::string_view path) {
    return starts_with_any(path, {"/usr/", "/bin/", "/sbin/", "/lib/", "/lib64/"}) &&
           !starts_with_any(path, {"/usr/local/", "/usr/src/"});
}

Author author_of(const Frame& frame, bool is_in_system_program, std::span<const std::string> allocators) {
    if (is_runtime_library(frame.binary) || frame.function == "_start" || is_rusts_library(frame) ||
        contains_any(frame.file, {"/include/c++/", "-linux-gnu/c++/", "/libstdc++-v3/"}) ||
        starts_with_any(without_return_type(frame.function),
                        {"std::", "__gnu_cxx::", "__gthread_", "operator new", "__cxa_"}))
        return Author::runtime;
    if (wraps_allocator(frame.function, allocators)) return Author::allocator_wrapper;
    const bool is_installed_library = !is_in_system_program &&
                                      starts_with_any(frame.binary, {"/usr/lib", "/lib/", "/lib64/"}) &&
                                      contains_any(base_name(frame.binary), {".so"});
    const bool is_installed_source =
        frame.file.starts_with("/usr/include/") || contains_any(frame.file, {"/.cargo/registry/"});
    return is_installed_library || is_installed_source ? Author::system : Author::user;
}

}  // namespace furrow::symbols
