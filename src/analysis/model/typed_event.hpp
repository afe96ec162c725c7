#pragma once

#include "analysis/model/processes.hpp"

// The events that the call, lock and heap trackers take, as plain numbers. Unlike a ctf::Event, they stay
// valid when the reader moves on, so another thread can track them. A value that was not recorded is zero.
namespace furrow::analysis {

struct CallEvent {
    uint64_t function;
    uint64_t call_site;
};

struct LockEvent {
    uint64_t address;
    /// The error number that the operation returned.
    uint64_t status;
    /// The return address of the user's call.
    uint64_t caller;
    /// A LockKind, or the id of a shared lock.
    uint64_t detail;
};

/// A release sets only `freed`. An allocation sets neither that nor `called_after`.
struct HeapEvent {
    uint64_t freed;
    uint64_t allocated;
    uint64_t bytes;
    /// A stack id or one return address: see TypedEvent::has_stack_id.
    uint64_t stack_key;
    /// A time before realloc() was called. The event's own time is when it returned.
    int64_t called_after;
};

/// It fills one cache line.
struct TypedEvent {
    const Thread* thread;
    int64_t time;
    /// Selects the member of the union.
    Role role;
    bool has_stack_id;
    /// Of an allocation: see Binding::interval.
    uint32_t sampling_interval;
    union {
        CallEvent call;
        /// What stands for the stack that is suspended or resumed.
        uint64_t stack;
        /// Of a collector_wait, and of a resumption, which here is any gap in one thread's events.
        uint64_t nanoseconds;
        LockEvent lock;
        HeapEvent heap;
    };
};
static_assert(sizeof(TypedEvent) <= 64);

}  // namespace furrow::analysis
