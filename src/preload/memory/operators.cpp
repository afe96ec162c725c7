// libfurrow-new-wrapper.so: the operators new and delete of allocators such as jemalloc, which do not call
// malloc(). Any other's are only passed on. It is a library of its own because its symbols would take the
// place of a plug-in's own operators in a C program.

#include <new>

#include "preload/memory/allocator.hpp"
#include "preload/next.hpp"

using namespace furrow::preload;

namespace {

template <typename Signature>
class Operator {
public:
    constexpr explicit Operator(const char* name) : name_(name) {}

    /// Relaxed: every thread finds the same, and the flag is in the same word.
    [[gnu::always_inline]] std::pair<Signature*, bool> find() noexcept {
        uintptr_t word = word_.load(std::memory_order_relaxed);
        if (word == 0) [[unlikely]]
            word_.store(word = look_up(), std::memory_order_relaxed);
        return {reinterpret_cast<Signature*>(word / 2), word % 2 != 0};
    }

private:
    uintptr_t look_up() const noexcept {
        void* function = dlsym(RTLD_NEXT, name_);
        // A C program that has opened C++ code has the library outside of the global scope.
        for (const char* library : {"libstdc++.so.6", "libc++.so.1"}) {
            void* handle = function == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
            if (handle != nullptr) function = dlsym(handle, name_);
        }
        // That code may also have brought a copy of its own.
        if (function == nullptr) function = dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), name_);
        return reinterpret_cast<uintptr_t>(function) * 2 + (furrow_helper_is_allocators(function) ? 1 : 0);
    }

    const char* name_;
    std::atomic<uintptr_t> word_{0};
};

size_t alignment_among() noexcept { return 0; }
size_t alignment_among(const std::nothrow_t& /*tag*/) noexcept { return 0; }
template <typename... Rest>
size_t alignment_among(std::align_val_t alignment, const Rest&... /*rest*/) noexcept {
    return static_cast<size_t>(alignment);
}

}  // namespace

#define FURROW_LIST(...) __VA_ARGS__
#define FURROW_NEW(name, symbol, parameters, arguments, exceptions)                                     \
    FURROW_VISIBLE void* operator name(size_t size FURROW_LIST parameters) exceptions {                 \
        static constinit Operator<void*(size_t FURROW_LIST parameters)> next{symbol};                   \
        const auto [function, is_unseen] = next.find();                                                 \
        if (is_unseen) furrow_helper_forget_block();                                                    \
        void* block = function(size FURROW_LIST arguments);                                             \
        const Frame caller = callers_frame();                                                           \
        const auto alignment_of = [](size_t, const auto&... rest) { return alignment_among(rest...); }; \
        if (is_unseen)                                                                                  \
            furrow_helper_note_new(&caller, alignment_of(size FURROW_LIST arguments), size, block);     \
        return block;                                                                                   \
    }
#define FURROW_DELETE(name, symbol, parameters, arguments)                            \
    FURROW_VISIBLE void operator name(void* block FURROW_LIST parameters) noexcept {  \
        static constinit Operator<void(void* FURROW_LIST parameters)> next{symbol};   \
        const auto [function, is_unseen] = next.find();                               \
        if (is_unseen) furrow_helper_note_delete(__builtin_return_address(0), block); \
        function(block FURROW_LIST arguments);                                        \
        if (is_unseen) furrow_helper_forget_block();                                  \
    }
#define FURROW_TAG , const std::nothrow_t& tag
#define FURROW_ALIGNMENT , std::align_val_t alignment
#define FURROW_OPERATORS(allocate, allocate_symbol, release, release_symbol)                              \
    FURROW_NEW(allocate, allocate_symbol, (), (), )                                                       \
    FURROW_NEW(allocate, allocate_symbol "RKSt9nothrow_t", (FURROW_TAG), (, tag), noexcept)               \
    FURROW_NEW(allocate, allocate_symbol "St11align_val_t", (FURROW_ALIGNMENT), (, alignment), )          \
    FURROW_NEW(allocate, allocate_symbol "St11align_val_tRKSt9nothrow_t", (FURROW_ALIGNMENT FURROW_TAG),  \
               (, alignment, tag), noexcept)                                                              \
    FURROW_DELETE(release, release_symbol, (), ())                                                        \
    FURROW_DELETE(release, release_symbol "m", (, size_t size), (, size))                                 \
    FURROW_DELETE(release, release_symbol "RKSt9nothrow_t", (FURROW_TAG), (, tag))                        \
    FURROW_DELETE(release, release_symbol "St11align_val_t", (FURROW_ALIGNMENT), (, alignment))           \
    FURROW_DELETE(release, release_symbol "mSt11align_val_t", (, size_t size FURROW_ALIGNMENT),           \
                  (, size, alignment))                                                                    \
    FURROW_DELETE(release, release_symbol "St11align_val_tRKSt9nothrow_t", (FURROW_ALIGNMENT FURROW_TAG), \
                  (, alignment, tag))

FURROW_OPERATORS(new, "_Znwm", delete, "_ZdlPv")
FURROW_OPERATORS(new[], "_Znam", delete[], "_ZdaPv")
