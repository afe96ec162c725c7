#pragma once

#include "preload/stacks/stack_event.hpp"

// The events of liblttng-ust-pthread-wrapper.so that LTTng does not have.
namespace furrow::preload {

/// Enough to get out of std::scoped_lock or std::condition_variable where nothing is inlined.
inline constexpr size_t lock_stack_depth = 10;

/// Traces hold these numbers.
enum class LockKind : uint8_t { read = 1, write, spin, semaphore, condition };
FURROW_ENUM(LockKind, read, write, spin, semaphore, condition);

extern constinit StackEvent<Address, LockKind> lock_requested;
/// A status is 0 or an error number.
extern constinit Event<Address, LockKind, int> lock_answered;
extern constinit StackEvent<Address, LockKind, int> lock_tried;
/// It is written before the release, and so before the next acquisition.
extern constinit Event<Address> lock_released;

/// Before an event about a lock that other processes may have mapped too.
void note_shared_lock(const void* caller, const void* lock) noexcept;

inline Address place_of(const Frame& caller) noexcept {
    return reinterpret_cast<Address>(caller.return_address);
}

}  // namespace furrow::preload
