// liblttng-ust.so.0: tracef, tracelog, and the calls around a fork or a change of identity.

#include <lttng/ust-fork.h>

#include "compat/ust/messages.hpp"
#include "compat/ust/soname0.hpp"

using namespace furrow::compat;
using namespace furrow::compat::soname0;

namespace {

constinit Messages messages;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Tracepoint __tracepoint_lttng_ust_tracef___event{};

void _lttng_ust_tracef(const char* format, ...) {
    FURROW_WRITE_MESSAGE(messages[Messages::tracef], nullptr, 0, nullptr);
}

#define FURROW_TRACEPOINT_OF(name) __tracepoint_lttng_ust_tracelog___TRACE_##name
#define FURROW_DEFINE_LEVEL(name, number)                                                   \
    Tracepoint FURROW_TRACEPOINT_OF(name){};                                                \
    void _lttng_ust_tracelog_TRACE_##name(const char* file, int line, const char* function, \
                                          const char* format, ...) {                        \
        FURROW_WRITE_MESSAGE(messages[number], file, line, function);                       \
    }
FURROW_FOR_EACH_LEVEL(FURROW_DEFINE_LEVEL)

void ust_before_fork(sigset_t* saved_signals) { lttng_ust_before_fork(saved_signals); }
void ust_after_fork_parent(sigset_t* saved_signals) { lttng_ust_after_fork_parent(saved_signals); }
void ust_after_fork_child(sigset_t* saved_signals) { lttng_ust_after_fork_child(saved_signals); }
void ust_after_setns() { lttng_ust_after_setns(); }
void ust_after_unshare() { lttng_ust_after_unshare(); }
void ust_after_setuid() { lttng_ust_after_setuid(); }
void ust_after_setgid() { lttng_ust_after_setgid(); }
void ust_after_seteuid() { lttng_ust_after_seteuid(); }
void ust_after_setegid() { lttng_ust_after_setegid(); }
void ust_after_setreuid() { lttng_ust_after_setreuid(); }
void ust_after_setregid() { lttng_ust_after_setregid(); }
void ust_after_setresuid() { lttng_ust_after_setresuid(); }
void ust_after_setresgid() { lttng_ust_after_setresgid(); }
void lttng_context_procname_reset() { lttng_ust_context_procname_reset(); }
// The ids follow any fork by themselves.
void lttng_context_vpid_reset() {}
void lttng_context_vtid_reset() {}
}
#pragma GCC visibility pop

[[gnu::constructor]] static void declare_messages() {
    const auto add = [](int number, const char* name, Tracepoint& tracepoint) {
        messages.add(0, number, name, tracepoint.state, tracepoint.probes);
    };
    add(Messages::tracef, "lttng_ust_tracef:event", __tracepoint_lttng_ust_tracef___event);
#define FURROW_ADD_LEVEL(name, number) \
    add(number, "lttng_ust_tracelog:TRACE_" #name, FURROW_TRACEPOINT_OF(name));
    FURROW_FOR_EACH_LEVEL(FURROW_ADD_LEVEL)
    furrow_adapter_connect();
}
