#pragma once

#include <furrow/context.h>

#include <cstdarg>

// What libfurrow.so exports for the libraries that stand in for LTTng's binary interfaces. They are built and
// installed together with it, so none of this is a promise to anyone else.

/// An event of a provider that was built against LTTng.
struct furrow_adapted_event {
    furrow_event event;
    /// Equal for the event and the tracepoints that fit it: see furrow_adapter_key().
    uint64_t key;
    uint64_t name_key;
    /// What those tracepoints are to call, without a filter and with one.
    const void* plain_probes;
    const void* filtered_probes;
};

/// The two words of such a tracepoint that the runtime writes.
struct furrow_adapted_site {
    int* state;
    const void** probes;
    uint64_t key;
    uint64_t name_key;
    /// For a message.
    const char* name;
    /// The runtime's: all that have the site's name.
    const void* group;
};

struct furrow_adapter_thread {
    /// How many of LTTng's read-side sections the thread is in. Programs built with _LGPL_SOURCE count here
    /// themselves.
    unsigned long nesting;
    /// A stack of payloads in the making, which stays with the thread's state: see scratch.hpp.
    unsigned char* scratch;
    size_t scratch_used;
    size_t scratch_size;
};

struct furrow_scratch_block {
    /// Null if the block has a mapping of its own, whose size is then in `place`.
    furrow_adapter_thread* thread;
    size_t place;
};

/// With its whole name, such as "$app.shop:user".
using furrow_provider_reader = furrow_context_value (*)(void* data, const char* name);

/// `soname` keeps the two interfaces apart.
FURROW_API uint64_t furrow_adapter_key(int soname, const char* name, const char* signature);

// The additions take effect together, at furrow_adapter_connect().
FURROW_API void furrow_adapter_add_event(const void* module, furrow_adapted_event* event,
                                         const furrow_description* description);
FURROW_API void furrow_adapter_add_site(const void* module, const furrow_adapted_site* site);
FURROW_API void furrow_adapter_connect(void);
/// Returns whether no other thread can still be in the module's probes.
FURROW_API bool furrow_adapter_remove(const void* module);
/// Tells the sessions that are running.
FURROW_API void furrow_adapter_notify(const char* message);

/// Never null. Async-signal-safe.
FURROW_API furrow_adapter_thread* furrow_adapter_own_thread(void);

/// The slow path of take_scratch().
FURROW_API unsigned char* furrow_adapter_map_scratch(furrow_adapter_thread* thread, size_t size,
                                                     furrow_scratch_block* block);
/// Zeroed memory; null if there is none, or a sandbox forbids mmap().
FURROW_API void* furrow_adapter_map(size_t size);
/// Leaves the memory mapped where a sandbox forbids munmap().
FURROW_API void furrow_adapter_unmap(void* start, size_t size);

/// Returns true if all that want the event accept it: furrow_adapter_write_accepted() is then to follow.
/// Otherwise it has written the event from `values`, for those that do.
FURROW_API bool furrow_adapter_filter(const furrow_event* event, furrow_value* values, const void* caller);
FURROW_API void furrow_adapter_write_accepted(const furrow_event* event, const unsigned char* payload,
                                              size_t size, const void* caller);

FURROW_API void furrow_adapter_count_lost(const furrow_event* event);

/// tracelog's event, or without `file` tracef's. The second gives the fields of either.
FURROW_API void furrow_adapter_message(const furrow_event* event, const char* file, int line,
                                       const char* function, const void* caller, const char* format,
                                       va_list arguments);
FURROW_API const furrow_field* furrow_adapter_message_fields(bool with_place);

/// Like furrow_register_context(), for all the contexts of a provider. furrow_unregister_context() ends it.
FURROW_API int furrow_adapter_register_contexts(const char* provider, furrow_provider_reader reader,
                                                void* data);
