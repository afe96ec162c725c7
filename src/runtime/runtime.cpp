// Joins the program's events with the sessions: the registration functions, and the state behind them.

#include <pthread.h>

#include <cstdio>
#include <cstdlib>

#include "os/errno_guard.hpp"
#include "runtime/modules.hpp"
#include "runtime/permanent.hpp"
#include "runtime/session.hpp"

/// lttng-ust(3) has programs define this weakly, to learn whether the tracer is loaded.
extern "C" {
FURROW_VISIBLE __attribute__((weak)) int lttng_ust_loaded;
}

namespace furrow::runtime {
namespace {

/// How long dlclose() waits for threads that are inside a provider's probes.
constexpr uint64_t unload_patience = 10 * os::second;

struct State {
    bool started = false;
    EventTypes types;
    size_t types_planned = 0;
    Modules modules;
    Vector<Session*> sessions;
};

constinit Permanent<State> state;
constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/// Guards `state` and the heap. Never held by an event, nor while calling the dynamic loader.
class Lock {
public:
    Lock() noexcept {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
        pthread_mutex_lock(&mutex);
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
        pthread_mutex_unlock(&mutex);
        pthread_setcancelstate(cancel_state_, nullptr);
    }

private:
    os::ErrnoGuard keep_errno_;
    int cancel_state_ = 0;
};

/// FURROW_SESSION lists the folders of the `furrow record` commands that this program runs under.
void join_recordings() noexcept {
    for (const char* rest = secure_getenv("FURROW_SESSION"); rest != nullptr && *rest != '\0';) {
        const size_t length = std::strcspn(rest, ":");
        auto* session = create<Session>();
        if (session != nullptr && (!session->open({rest, length}) || !state->sessions.push(session)))
            destroy(session);
        rest += length + (rest[length] == ':' ? 1 : 0);
    }
}

void notify_sessions(std::string_view message) noexcept {
    for (Session* session : state->sessions) session->notify(message);
}

void report_mismatch(const furrow_tracepoint& tracepoint) noexcept {
    char message[512];
    std::snprintf(
        message, sizeof message,
        "%s was not recorded in %s: the program and the provider were built with different arguments",
        tracepoint.name, program_invocation_short_name);
    notify_sessions(message);
}

void adopt(furrow_event& event, const furrow_description& description) noexcept {
    if (!std::exchange(state->started, true)) join_recordings();
    if (type_of(event) != nullptr) return;
    EventType* type = state->types.intern(description);
    if (type == nullptr) {
        char message[512];
        std::snprintf(message, sizeof message,
                      "%.200s was not recorded: its description does not fit in memory", description.name);
        notify_sessions(message);
    }
    // Release: a writer that finds the type finds it complete.
    __atomic_store_n(&event.runtime, type, __ATOMIC_RELEASE);
}

void plan_new_types() noexcept {
    const std::span<EventType* const> types = state->types.all();
    for (Session* session : state->sessions) session->describe(types);
    for (EventType* type : types.subspan(std::exchange(state->types_planned, types.size()))) {
        Vector<Binding> bindings;
        for (Session* session : state->sessions) session->bind(*type, bindings);
        EventTypes::replan(*type, std::move(bindings));
    }
}

[[gnu::constructor]] void load_library() noexcept {
    lttng_ust_loaded = 1;
    pthread_atfork([] { pthread_mutex_lock(&mutex); }, [] { pthread_mutex_unlock(&mutex); },
                   [] {
                       forget_threads_after_fork();
                       pthread_mutex_unlock(&mutex);
                   });
}

}  // namespace
}  // namespace furrow::runtime

using namespace furrow::runtime;

void furrow_register_events(const void* key, furrow_event* const* begin, furrow_event* const* end) {
    if (begin == end) return;
    const Lock lock;
    Module* module = state->modules.find_or_add(key);
    if (module == nullptr) return;
    for (furrow_event* event : std::span(begin, end)) {
        if (event != nullptr && module->events.push(event)) adopt(*event, *event->description);
    }
    plan_new_types();
    Modules::update(*module);
    state->modules.connect(report_mismatch);
}

void furrow_register_event(const void* key, furrow_event* event, const furrow_description* description) {
    const Lock lock;
    if (type_of(*event) != nullptr) return;
    Module* module = state->modules.find_or_add(key);
    if (module != nullptr && module->events.push(event)) adopt(*event, *description);
    plan_new_types();
    Modules::update(*event);
}

void furrow_register_tracepoints(const void* key, furrow_tracepoint* const* begin,
                                 furrow_tracepoint* const* end) {
    if (begin == end) return;
    const Lock lock;
    Module* module = state->modules.find_or_add(key);
    if (module == nullptr) return;
    for (furrow_tracepoint* tracepoint : std::span(begin, end)) {
        if (tracepoint == nullptr) continue;
        if (tracepoint->event != nullptr && tracepoint->enter == nullptr) {
            // The constructor that registers the event may not have run yet.
            if (module->linked.push(tracepoint)) adopt(*tracepoint->event, *tracepoint->event->description);
        } else if (module->loose.push(tracepoint) && tracepoint->enter == nullptr) {
            tracepoint->leave = leave_reader;
            // Release: a call site that finds `enter` finds `leave`.
            uint64_t (*const enter)() = enter_reader;
            __atomic_store_n(&tracepoint->enter, enter, __ATOMIC_RELEASE);
        }
    }
    plan_new_types();
    Modules::update(*module);
    state->modules.connect(report_mismatch);
}

void furrow_unregister(const void* key) {
    const furrow::os::ErrnoGuard keep_errno;
    {
        const Lock lock;
        if (!state->modules.remove(key)) return;
        state->modules.connect(report_mismatch);
    }
    wait_for_readers(unload_patience);
}
