// The functions by which executables and shared libraries announce their events, and take them back.

#include <cstdio>

#include "runtime/listener.hpp"
#include "runtime/tracer.hpp"

using namespace furrow::runtime;

namespace {

void report_mismatch(void* tracer, const char* name) noexcept {
    char message[512];
    std::snprintf(
        message, sizeof message,
        "%s was not recorded in %s: the program and the provider were built with different arguments", name,
        program_invocation_short_name);
    static_cast<Tracer*>(tracer)->notify_sessions(message);
}

}  // namespace

void furrow_register_events(const void* key, furrow_event* const* begin, furrow_event* const* end) {
    if (begin == end) return;
    want_listener();
    const LockedTracer tracer;
    Module* module = tracer->modules.find_or_add(key);
    if (module == nullptr) return;
    for (furrow_event* event : std::span(begin, end)) {
        if (event != nullptr && module->events.push(event)) tracer->adopt(*event, *event->description);
    }
    tracer->plan_new_types();
    Modules::update(*module);
    tracer->modules.connect(report_mismatch, &*tracer);
}

void furrow_register_event(const void* key, furrow_event* event, const furrow_description* description) {
    want_listener();
    const LockedTracer tracer;
    if (type_of(*event) != nullptr) return;
    Module* module = tracer->modules.find_or_add(key);
    if (module != nullptr && module->events.push(event)) tracer->adopt(*event, *description);
    tracer->plan_new_types();
    Modules::update(*event);
}

void furrow_register_tracepoints(const void* key, furrow_tracepoint* const* begin,
                                 furrow_tracepoint* const* end) {
    if (begin == end) return;
    want_listener();
    const LockedTracer tracer;
    Module* module = tracer->modules.find_or_add(key);
    if (module == nullptr) return;
    for (furrow_tracepoint* tracepoint : std::span(begin, end)) {
        if (tracepoint == nullptr) continue;
        if (tracepoint->event != nullptr && tracepoint->enter == nullptr) {
            // The constructor that registers the event may not have run yet.
            if (module->linked.push(tracepoint))
                tracer->adopt(*tracepoint->event, *tracepoint->event->description);
        } else if (module->loose.push(tracepoint) && tracepoint->enter == nullptr) {
            tracepoint->leave = leave_reader;
            // Release: a call site that finds `enter` finds `leave`.
            uint64_t (*const enter)() = enter_reader;
            __atomic_store_n(&tracepoint->enter, enter, __ATOMIC_RELEASE);
        }
    }
    tracer->plan_new_types();
    Modules::update(*module);
    tracer->modules.connect(report_mismatch, &*tracer);
}

void furrow_unregister(const void* key) {
    const furrow::os::ErrnoGuard keep_errno;
    {
        const LockedTracer tracer;
        if (!tracer->modules.remove(key, report_mismatch, &*tracer)) return;
    }
    wait_for_readers(unload_timeout);
}

uint64_t furrow_adapter_key(int soname, const char* name, const char* signature) {
    return signature_checksum(name, signature) + static_cast<uint64_t>(soname);
}

void furrow_adapter_add_event(const void* key, furrow_adapted_event* event,
                              const furrow_description* description) {
    const LockedTracer tracer;
    Module* module = tracer->modules.find_or_add(key);
    if (module != nullptr && module->events.push(&event->event) && module->adapted_events.push(event))
        tracer->adopt(event->event, *description);
}

void furrow_adapter_add_site(const void* key, const furrow_adapted_site* site) {
    const LockedTracer tracer;
    if (Module* module = tracer->modules.find_or_add(key)) module->adapted_sites.push(*site);
}

void furrow_adapter_connect() {
    want_listener();
    const LockedTracer tracer;
    tracer->plan_new_types();
    tracer->modules.connect_adapted(report_mismatch, &*tracer);
}

bool furrow_adapter_remove(const void* key) {
    const furrow::os::ErrnoGuard keep_errno;
    {
        const LockedTracer tracer;
        tracer->modules.remove(key, report_mismatch, &*tracer);
    }
    return wait_for_adapted_readers(unload_timeout);
}

void furrow_adapter_notify(const char* message) { LockedTracer()->notify_sessions(message); }
