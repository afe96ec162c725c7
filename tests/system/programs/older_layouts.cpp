// Compiles only if the adapter's structures agree with the headers of LTTng-UST 2.10 to 2.12.

#include <lttng/ringbuffer-config.h>
#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>

#include "compat/ust/soname0.hpp"

using namespace furrow::compat::soname0;

#define EQUAL(ours, theirs) static_assert(sizeof(ours) == sizeof(struct lttng_##theirs))
#define SAME(ours, member, theirs, their_member) \
    static_assert(offsetof(ours, member) == offsetof(struct lttng_##theirs, their_member))
#define SAME_KIND(ours, theirs) static_assert(static_cast<int>(Kind::ours) == atype_##theirs)

static_assert(provider_version == LTTNG_UST_PROVIDER_MAJOR);
SAME_KIND(integer, integer);
SAME_KIND(enumeration, enum);
SAME_KIND(array, array);
SAME_KIND(sequence, sequence);
SAME_KIND(string, string);
SAME_KIND(real, float);

SAME(Integer, alignment, integer_type, alignment);
SAME(Integer, base, integer_type, base);
SAME(Integer, encoding, integer_type, encoding);

EQUAL(Label, enum_entry);
SAME(Label, last, enum_entry, end);
SAME(Label, text, enum_entry, string);
SAME(Label, options, enum_entry, u);
SAME(Enumeration, labels, enum_desc, entries);
SAME(Enumeration, label_count, enum_desc, nr_entries);

EQUAL(Field, event_field);
SAME(Field, kind, event_field, type.atype);
SAME(Field, type.basic.labelled.container, event_field, type.u.basic.enumeration.container_type);
SAME(Field, type.basic.real.mantissa_bits, event_field, type.u.basic._float.mant_dig);
SAME(Field, type.array.element.basic, event_field, type.u.array.elem_type.u.basic);
SAME(Field, type.array.length, event_field, type.u.array.length);
SAME(Field, type.sequence.element, event_field, type.u.sequence.elem_type);
SAME(Field, is_unwritten, event_field, nowrite);

SAME(EventDescription, probe, event_desc, probe_callback);
SAME(EventDescription, fields, event_desc, fields);
SAME(EventDescription, field_count, event_desc, nr_fields);
SAME(EventDescription, level, event_desc, loglevel);
SAME(EventDescription, signature, event_desc, signature);
SAME(EventDescription, uri, event_desc, u);

SAME(Provider, events, probe_desc, event_desc);
SAME(Provider, event_count, probe_desc, nr_events);
SAME(Provider, own, probe_desc, head);
SAME(Provider, major, probe_desc, major);

EQUAL(Tracepoint, ust_tracepoint);
SAME(Tracepoint, state, ust_tracepoint, state);
SAME(Tracepoint, probes, ust_tracepoint, probes);
SAME(Tracepoint, signature, ust_tracepoint, signature);

SAME(WriteContext, event, ust_lib_ring_buffer_ctx, priv);
SAME(WriteContext, data_size, ust_lib_ring_buffer_ctx, data_size);
SAME(WriteContext, draft, ust_lib_ring_buffer_ctx, buf);
SAME(WriteContext, end, ust_lib_ring_buffer_ctx, slot_size);
SAME(WriteContext, offset, ust_lib_ring_buffer_ctx, buf_offset);
SAME(WriteContext, ip, ust_lib_ring_buffer_ctx, ip);

SAME(Operations, has_write_string, channel_ops, u);
SAME(Operations, reserve, channel_ops, event_reserve);
SAME(Operations, commit, channel_ops, event_commit);
SAME(Operations, write, channel_ops, event_write);
SAME(Operations, write_string, channel_ops, event_strcpy);

SAME(Channel, is_enabled, channel, enabled);
SAME(Channel, session_is_active, channel, session);
SAME(Channel, operations, channel, ops);
SAME(Channel, handle, channel, handle);
static_assert(offsetof(struct lttng_session, active) == 0);

SAME(Filter, run, bytecode_runtime, filter);
SAME(Filter, link, bytecode_runtime, node);

SAME(Event, channel, event, chan);
SAME(Event, is_enabled, event, enabled);
SAME(Event, filters, event, bytecode_runtime_head);
SAME(Event, has_rule_without_filter, event, has_enablers_without_bytecode);

// These versions install no header for context providers.
static_assert(offsetof(struct lttng_ctx_field, event_field) == 0);
