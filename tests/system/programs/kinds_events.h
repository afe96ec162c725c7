/* Each kind of field, in LTTng's older names. */
#undef TRACEPOINT_PROVIDER
#define TRACEPOINT_PROVIDER kinds
#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "kinds_events.h"

#if !defined(KINDS_EVENTS_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define KINDS_EVENTS_H

#include <arpa/inet.h>
#include <lttng/tracepoint.h>

/* Providers with more than ten arguments have had to redefine LTTng's private macros. */
#undef _TP_EXPROTO22
#define _TP_EXPROTO22(...) not used

/* clang-format off */
TRACEPOINT_ENUM(kinds, size,
    TP_ENUM_VALUES(ctf_enum_value("none", -1) ctf_enum_range("few", 0, 9) ctf_enum_auto("ten")))

TRACEPOINT_EVENT(kinds, bare, TP_ARGS(), TP_FIELDS())
TRACEPOINT_LOGLEVEL(kinds, bare, TRACE_ERR)
TRACEPOINT_MODEL_EMF_URI(kinds, bare, "model:\"bare\"")

TRACEPOINT_EVENT(kinds, numbers, TP_ARGS(int, number, int, spare),
    TP_FIELDS(
        ctf_integer(int8_t, narrow, number * 26)
        ctf_integer_hex(unsigned, hex, number)
        ctf_integer_network(int16_t, port, htons((uint16_t)-number))
        ctf_float(float, single, number / 4.0)
        ctf_enum(kinds, size, int, size, number)
        ctf_integer_nowrite(int, hidden, number + 1)
        ctf_unused(spare)))

TRACEPOINT_EVENT(kinds, runs, TP_ARGS(const int16_t*, numbers, unsigned, count, const char*, text),
    TP_FIELDS(
        ctf_array(int16_t, fixed, numbers, 2)
        ctf_sequence_hex(int16_t, varying, numbers, uint8_t, count)
        ctf_array_text(char, head, text, 3)
        ctf_sequence_text(char, piece, text, size_t, count)
        ctf_string(whole, text)))

TRACEPOINT_EVENT_CLASS(kinds, step, TP_ARGS(int, id), TP_FIELDS(ctf_integer(int, id, id)))
TRACEPOINT_EVENT_INSTANCE(kinds, step, enter, TP_ARGS(int, id))
TRACEPOINT_EVENT_INSTANCE(kinds, step, leave, TP_ARGS(int, id))

TRACEPOINT_EVENT(kinds, wide,
    TP_ARGS(int, a0, int, a1, int, a2, int, a3, int, a4, int, a5, int, a6, int, a7,
            int, a8, int, a9, int, a10, int, a11, int, a12, int, a13, int, a14, int, a15,
            int, a16, int, a17, int, a18, int, a19, int, a20, int, a21, int, a22, int, a23,
            int, a24, int, a25, int, a26, int, a27, int, a28, int, a29, int, a30, int, a31),
    TP_FIELDS(ctf_integer(int, sum, a0 + a1 + a2 + a3 + a4 + a5 + a6 + a7 + a8 + a9 + a10
        + a11 + a12 + a13 + a14 + a15 + a16 + a17 + a18 + a19 + a20 + a21
        + a22 + a23 + a24 + a25 + a26 + a27 + a28 + a29 + a30 + a31)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
