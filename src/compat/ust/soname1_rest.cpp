// liblttng-ust.so.1: tracef and tracelog. The functions for forks and for plug-ins are the runtime's.

#include "compat/ust/messages.hpp"
#include "compat/ust/soname1.hpp"

using namespace furrow::compat;
using namespace furrow::compat::soname1;

namespace {

constinit Messages messages;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Tracepoint lttng_ust_tracepoint_lttng_ust_tracef___event{};

void lttng_ust__tracef(const char* format, ...) {
    FURROW_WRITE_MESSAGE(messages[Messages::tracef], nullptr, 0, nullptr);
}
void lttng_ust__vtracef(const char* format, va_list arguments) {
    furrow_adapter_message(messages[Messages::tracef], nullptr, 0, nullptr, __builtin_return_address(0),
                           format, arguments);
}

#define FURROW_TRACEPOINT_OF(name) \
    lttng_ust_tracepoint_lttng_ust_tracelog___LTTNG_UST_TRACEPOINT_LOGLEVEL_##name
#define FURROW_DEFINE_LEVEL(name, number)                                                                   \
    Tracepoint FURROW_TRACEPOINT_OF(name){};                                                                \
    void lttng_ust__tracelog_LTTNG_UST_TRACEPOINT_LOGLEVEL_##name(                                          \
        const char* file, int line, const char* function, const char* format, ...) {                        \
        FURROW_WRITE_MESSAGE(messages[number], file, line, function);                                       \
    }                                                                                                       \
    void lttng_ust__vtracelog_LTTNG_UST_TRACEPOINT_LOGLEVEL_##name(                                         \
        const char* file, int line, const char* function, const char* format, va_list arguments) {          \
        furrow_adapter_message(messages[number], file, line, function, __builtin_return_address(0), format, \
                               arguments);                                                                  \
    }
FURROW_FOR_EACH_LEVEL(FURROW_DEFINE_LEVEL)

// Nothing needs either: the runtime is ready before this library is.
void lttng_ust_common_ctor() {}
void lttng_ust_common_alloc_tls() {}
}
#pragma GCC visibility pop

[[gnu::constructor]] static void declare_messages() {
    const auto add = [](int number, const char* name, Tracepoint& tracepoint) {
        messages.add(1, number, name, tracepoint.state, tracepoint.probes);
    };
    add(Messages::tracef, "lttng_ust_tracef:event", lttng_ust_tracepoint_lttng_ust_tracef___event);
#define FURROW_ADD_LEVEL(name, number) \
    add(number, "lttng_ust_tracelog:LTTNG_UST_TRACEPOINT_LOGLEVEL_" #name, FURROW_TRACEPOINT_OF(name));
    FURROW_FOR_EACH_LEVEL(FURROW_ADD_LEVEL)
    furrow_adapter_connect();
}
