#pragma once

#include "runtime/event_types.hpp"
#include "runtime/provider_index.hpp"

namespace furrow::runtime {

/// The events and tracepoints of one executable or shared library: the memory of the program's that the
/// runtime writes to.
struct Module {
    const void* key;
    Vector<furrow_event*> events{};
    /// Tracepoints whose event is fixed, and those that get theirs when a provider is loaded.
    Vector<furrow_tracepoint*> linked{};
    Vector<furrow_tracepoint*> loose{};
    /// Those of code that was built against LTTng. The events are among `events` too.
    Vector<furrow_adapted_event*> adapted_events{};
    Vector<furrow_adapted_site> adapted_sites{};

    /// How many of its events and sites a ProviderIndex has been given, and where they went.
    struct Indexed {
        uint32_t providers = 0;
        uint32_t sites = 0;
        Vector<ProviderIndex::Group*> groups{};
    };
    Indexed indexed{};
    Indexed adapted_indexed{};
};

/// Equal for the same parameter types, however they are spaced, and in C as in C++.
uint64_t signature_checksum(const char* name, const char* signature) noexcept;

/// Under the runtime's lock.
class Modules {
public:
    /// Null if there is no memory.
    Module* find_or_add(const void* key) noexcept;
    /// Called for a tracepoint that has a provider only by name.
    using Mismatch = void (*)(void* data, const char* name);

    /// Returns whether it held a provider that other modules' tracepoints were using. Those keep any others.
    bool remove(const void* key, Mismatch mismatch, void* data) noexcept;

    /// After additions: gives each loose tracepoint the events of the loaded providers that fit it.
    void connect(Mismatch mismatch, void* data) noexcept;
    void connect_adapted(Mismatch mismatch, void* data) noexcept;

    /// Copies the states of the event types to the call sites.
    static void update(furrow_event& event) noexcept;
    static void update(const Module& module) noexcept;
    void update_all() const noexcept;

    void mark_loaded_types() const noexcept;

private:
    Vector<Module*> modules_;
    ProviderIndex index_;
    ProviderIndex adapted_index_;
};

}  // namespace furrow::runtime
