/* Each kind of field, within what the real LTTng-UST's headers accept. */
#undef TRACEPOINT_PROVIDER
#define TRACEPOINT_PROVIDER shipped
#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "shipped_events.h"

#if !defined(SHIPPED_EVENTS_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define SHIPPED_EVENTS_H

#include <arpa/inet.h>
#include <lttng/tracepoint.h>

#ifdef FURROW_LIBRARY_NAME
#error "this is to be built against the real LTTng-UST"
#endif

/* clang-format off */
TRACEPOINT_ENUM(shipped, size,
    TP_ENUM_VALUES(ctf_enum_value("none", -1) ctf_enum_range("few", 0, 9) ctf_enum_auto("ten")))

TRACEPOINT_EVENT(shipped, bare, TP_ARGS(), TP_FIELDS())
TRACEPOINT_LOGLEVEL(shipped, bare, TRACE_ERR)
TRACEPOINT_MODEL_EMF_URI(shipped, bare, "model:bare")

TRACEPOINT_EVENT(shipped, numbers, TP_ARGS(int, number),
    TP_FIELDS(
        ctf_integer(int8_t, narrow, -number)
        ctf_integer(uint64_t, wide, UINT64_MAX - number)
        ctf_integer_hex(unsigned, hex, number)
        ctf_integer_network(int16_t, port, htons((uint16_t)-number))
        ctf_integer_network_hex(uint32_t, host, htonl(0x7f000001))
        ctf_integer_nowrite(int, hidden, number + 1)
        ctf_float(float, single, number / 4.0)
        ctf_float(double, twice, number / -8.0)
        ctf_enum(shipped, size, int, size, number)
        ctf_enum(shipped, size, int8_t, lack, -1)))

TRACEPOINT_EVENT(shipped, runs, TP_ARGS(const int16_t*, numbers, unsigned, count, const char*, text),
    TP_FIELDS(
        ctf_array(int16_t, fixed, numbers, 2)
        ctf_array_network_hex(uint16_t, turned, numbers, 1)
        ctf_sequence_nowrite(int16_t, unseen, numbers, unsigned, count + 1)
        ctf_sequence_hex(int16_t, varying, numbers, uint8_t, count)
        ctf_array_text(char, head, text, 3)
        ctf_sequence_text(char, piece, text, size_t, count)
        ctf_string(whole, text)
        ctf_string(absent, count > 9 ? text : NULL)))

TRACEPOINT_EVENT(shipped, text, TP_ARGS(const char*, text), TP_FIELDS(ctf_string(text, text)))

TRACEPOINT_EVENT_CLASS(shipped, step, TP_ARGS(int, id), TP_FIELDS(ctf_integer(int, id, id)))
TRACEPOINT_EVENT_INSTANCE(shipped, step, enter, TP_ARGS(int, id))
TRACEPOINT_EVENT_INSTANCE(shipped, step, leave, TP_ARGS(int, id))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
