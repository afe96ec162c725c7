#pragma once

#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "compat/ctl/operations.hpp"

// What the library's functions share. Inside they throw a Refusal, which one of the two wrappers below turns
// into their result: no exception reaches the caller.
namespace furrow::ctl {

/// A thread that is cancelled unwinds with an exception, which the library would have to let out.
class NoCancellation {
public:
    NoCancellation() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &former_); }
    NoCancellation(const NoCancellation&) = delete;
    NoCancellation& operator=(const NoCancellation&) = delete;
    ~NoCancellation() { pthread_setcancelstate(former_, nullptr); }

private:
    int former_ = 0;
};

/// Runs the operation in `furrow control`, and returns the encoded result. Safe in any thread.
std::string exchange(std::string_view operation, const Words& arguments);

template <typename Result, typename... Arguments>
Result call(const Operation<Result(Arguments...)>& operation, std::type_identity_t<Arguments>... arguments) {
    const std::string result = exchange(operation.name, {to_word(std::move(arguments))...});
    if constexpr (!std::is_void_v<Result>) return from_word<Result>(result);
}

void set_tracing_group(const std::string& name);

/// Maps the exception that is being handled to an error code. Call it only in a catch block.
lttng_error_code code_of_exception() noexcept;

/// LTTNG_OK, or why `body` has failed.
template <typename Body>
lttng_error_code code_of(Body body) noexcept {
    try {
        body();
        return LTTNG_OK;
    } catch (...) {
        return code_of_exception();
    }
}

/// Returns what `body` returns (0 for void), or a negated error code if it throws.
template <typename Body>
int number_of(Body body) noexcept {
    int number = 0;
    const lttng_error_code code = code_of([&] {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
        } else {
            number = static_cast<int>(body());
        }
    });
    return code == LTTNG_OK ? number : -code;
}

/// Dereferences a caller's pointer, and refuses a null one.
template <typename Object>
Object& needed(Object* pointer) {
    if (pointer == nullptr) throw Refusal{LTTNG_ERR_INVALID};
    return *pointer;
}

inline std::string needed_text(const char* text) { return &needed(text); }
inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

/// Reads a caller's array, which may lack a terminating null byte.
template <size_t Size>
std::string text_in(const char (&array)[Size]) {
    return {array, strnlen(array, Size)};
}

/// Copies as much as fits. The array must be zeroed, which terminates the text.
template <size_t Size>
void copy_text(char (&array)[Size], const std::string& text) {
    text.copy(array, Size - 1);
}

/// What `make` returns, or null if it throws.
template <typename Make>
auto created(Make make) noexcept {
    decltype(make()) object = nullptr;
    code_of([&] { object = make(); });
    return object;
}

/// Both refuse the kernel's domain.
session::Domain domain_of(lttng_domain_type type);
Place place_of(const lttng_handle* handle);

/// A zeroed array with `extra` more bytes behind it, for one call of free().
template <typename Item>
Item* allocate(size_t count, size_t extra = 0) {
    void* memory = std::calloc(1, count * sizeof(Item) + extra + 1);
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<Item*>(memory);
}

}  // namespace furrow::ctl
