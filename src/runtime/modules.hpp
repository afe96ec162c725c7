#pragma once

#include "runtime/event_types.hpp"

namespace furrow::runtime {

/// The events and tracepoints of one executable or shared library: the memory of the program's that the
/// runtime writes to.
struct Module {
    const void* key;
    Vector<furrow_event*> events{};
    /// Tracepoints whose event is fixed, and those that get theirs when a provider is loaded.
    Vector<furrow_tracepoint*> linked{};
    Vector<furrow_tracepoint*> loose{};
};

/// Under the runtime's lock.
class Modules {
public:
    /// Null if there is no memory.
    Module* find_or_add(const void* key) noexcept;
    /// Returns whether it held a provider that other modules' tracepoints were using.
    bool remove(const void* key) noexcept;

    /// Gives each loose tracepoint the event of the first loaded provider that fits it, and calls `mismatch`
    /// for one that has a provider only by name.
    void connect(void (*mismatch)(void* data, const furrow_tracepoint&), void* data) noexcept;

    /// Copies the states of the event types to the call sites.
    static void update(furrow_event& event) noexcept;
    static void update(const Module& module) noexcept;
    void update_all() const noexcept;

    void mark_loaded_types() const noexcept;

private:
    Vector<Module*> modules_;
};

}  // namespace furrow::runtime
