#pragma once

#include <atomic>

#include "runtime/watched_function.hpp"

// A static program has no loader whose addresses could be changed. But the linker searches libfurrow.a before
// libc.a, so the archive defines the watched functions itself, and passes each call to the runtime's watcher.
namespace furrow::runtime {

using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word);

/// The function that watches `name`, which will call `plain`. Null until the runtime has started.
Function find_watcher(const char* name, Function plain) noexcept;

template <Name name>
Word call_watched(Function plain, Word first, Word second, Word third, Word fourth, Word fifth, Word sixth,
                  Word seventh) {
    static constinit std::atomic<Function> known{nullptr};
    // Acquire and release: the watcher finds `plain`.
    Function watcher = known.load(std::memory_order_acquire);
    if (watcher == nullptr) known.store(watcher = find_watcher(name.text, plain), std::memory_order_release);
    return (watcher != nullptr ? watcher : plain)(first, second, third, fourth, fifth, sixth, seventh);
}

}  // namespace furrow::runtime

/// Defines the symbol `symbol` as the watched function `name`. It is weak, as the program may have its own.
#define FURROW_WATCHED(symbol, name, plain)                                                              \
    Word furrow_entry_##name(Word, Word, Word, Word, Word, Word, Word) asm(symbol);                      \
    [[gnu::weak]] Word furrow_entry_##name(Word first, Word second, Word third, Word fourth, Word fifth, \
                                           Word sixth, Word seventh) {                                   \
        return call_watched<#name>(plain, first, second, third, fourth, fifth, sixth, seventh);          \
    }
