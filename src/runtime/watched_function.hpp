#pragma once

#include <algorithm>

#include "runtime/redirection.hpp"

// What the functions that stand in front of libc's have in common.
namespace furrow::runtime {

/// Every argument of these functions is an integer or a pointer, and so is passed in a register of this size.
using Word = long;

/// Stands for one of libc's functions.
template <size_t size>
struct Name {
    char text[size];
    constexpr Name(const char (&name)[size]) { std::copy_n(name, size, text); }
};
template <Name name>
inline constinit void* original = nullptr;

template <Name name, typename Result = int, typename... Arguments>
Result call_original(Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(original<name>)(arguments...);
}

template <Name name, typename Function>
Redirection redirection(Function* replacement, void** place = &original<name>) noexcept {
    return {name.text, reinterpret_cast<void*>(replacement), place};
}

}  // namespace furrow::runtime
