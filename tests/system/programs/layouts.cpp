// Compiles only if the adapter's structures agree with the real LTTng-UST's headers. Bit-fields have no
// offset to compare; the recorded values show those. Context providers have no public header.

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>

#include "compat/ust/soname1.hpp"

using namespace furrow::compat::soname1;

// LTTng may add members at the end.
#define FITS(ours, theirs) static_assert(sizeof(ours) <= sizeof(struct lttng_ust_##theirs))
#define SAME(ours, member, theirs, their_member)                                                 \
    static_assert(offsetof(ours, member) == offsetof(struct lttng_ust_##theirs, their_member) && \
                  sizeof(ours::member) == sizeof(lttng_ust_##theirs::their_member))
#define SAME_KIND(ours, theirs) static_assert(static_cast<int>(Kind::ours) == lttng_ust_type_##theirs)

static_assert(oldest_provider <= LTTNG_UST_PROVIDER_MAJOR && LTTNG_UST_PROVIDER_MAJOR <= newest_provider);
static_assert(int{EventCommon::accept} == LTTNG_UST_EVENT_FILTER_ACCEPT);
static_assert(int{EventCommon::reject} == LTTNG_UST_EVENT_FILTER_REJECT);
static_assert(LTTNG_UST_EVENT_TYPE_RECORDER == 0 && LTTNG_UST_ENUM_ENTRY_OPTION_IS_AUTO == 1);

SAME_KIND(integer, integer);
SAME_KIND(string, string);
SAME_KIND(real, float);
SAME_KIND(dynamic, dynamic);
SAME_KIND(enumeration, enum);
SAME_KIND(array, array);
SAME_KIND(sequence, sequence);
SAME_KIND(structure, struct);

SAME(Type, kind, type_common, type);
SAME(Type, struct_size, type_integer, struct_size);

FITS(IntegerType, type_integer);
SAME(IntegerType, bits, type_integer, size);
SAME(IntegerType, alignment, type_integer, alignment);
SAME(IntegerType, base, type_integer, base);

FITS(RealType, type_float);
SAME(RealType, exponent_bits, type_float, exp_dig);
SAME(RealType, mantissa_bits, type_float, mant_dig);

FITS(LabelValue, enum_value);
SAME(LabelValue, value, enum_value, value);

FITS(Label, enum_entry);
SAME(Label, first, enum_entry, start);
SAME(Label, last, enum_entry, end);
SAME(Label, text, enum_entry, string);
SAME(Label, options, enum_entry, options);

FITS(Enumeration, enum_desc);
SAME(Enumeration, name, enum_desc, name);
SAME(Enumeration, labels, enum_desc, entries);
SAME(Enumeration, label_count, enum_desc, nr_entries);

FITS(EnumerationType, type_enum);
SAME(EnumerationType, enumeration, type_enum, desc);
SAME(EnumerationType, container, type_enum, container_type);

FITS(ArrayType, type_array);
SAME(ArrayType, element, type_array, elem_type);
SAME(ArrayType, length, type_array, length);
SAME(ArrayType, encoding, type_array, encoding);

FITS(SequenceType, type_sequence);
SAME(SequenceType, length_name, type_sequence, length_name);
SAME(SequenceType, element, type_sequence, elem_type);
SAME(SequenceType, encoding, type_sequence, encoding);

FITS(Field, event_field);
SAME(Field, name, event_field, name);
SAME(Field, type, event_field, type);

FITS(EventClass, tracepoint_class);
SAME(EventClass, fields, tracepoint_class, fields);
SAME(EventClass, field_count, tracepoint_class, nr_fields);
SAME(EventClass, probe, tracepoint_class, probe_callback);
SAME(EventClass, signature, tracepoint_class, signature);

FITS(EventDescription, event_desc);
SAME(EventDescription, name, event_desc, event_name);
SAME(EventDescription, provider, event_desc, probe_desc);
SAME(EventDescription, event_class, event_desc, tp_class);
SAME(EventDescription, level, event_desc, loglevel);
SAME(EventDescription, uri, event_desc, model_emf_uri);

FITS(Provider, probe_desc);
SAME(Provider, name, probe_desc, provider_name);
SAME(Provider, events, probe_desc, event_desc);
SAME(Provider, event_count, probe_desc, nr_events);
SAME(Provider, major, probe_desc, major);
SAME(Provider, minor, probe_desc, minor);

FITS(Tracepoint, tracepoint);
SAME(Tracepoint, provider_name, tracepoint, provider_name);
SAME(Tracepoint, event_name, tracepoint, event_name);
SAME(Tracepoint, state, tracepoint, state);
SAME(Tracepoint, probes, tracepoint, probes);
SAME(Tracepoint, signature, tracepoint, signature);

FITS(ProbeContext, probe_ctx);
SAME(ProbeContext, ip, probe_ctx, ip);

FITS(WriteContext, ring_buffer_ctx);
SAME(WriteContext, recorder, ring_buffer_ctx, client_priv);
SAME(WriteContext, data_size, ring_buffer_ctx, data_size);
SAME(WriteContext, probe, ring_buffer_ctx, probe_ctx);
SAME(WriteContext, end, ring_buffer_ctx, priv);

FITS(Operations, channel_buffer_ops);
SAME(Operations, reserve, channel_buffer_ops, event_reserve);
SAME(Operations, commit, channel_buffer_ops, event_commit);
SAME(Operations, write, channel_buffer_ops, event_write);
SAME(Operations, write_string, channel_buffer_ops, event_strcpy);
SAME(Operations, write_padded_text, channel_buffer_ops, event_pstrcpy_pad);

FITS(Session, session);
SAME(Session, is_active, session, active);

FITS(ChannelCommon, channel_common);
SAME(ChannelCommon, type, channel_common, type);
SAME(ChannelCommon, is_enabled, channel_common, enabled);
SAME(ChannelCommon, session, channel_common, session);

FITS(Channel, channel_buffer);
SAME(Channel, common, channel_buffer, parent);
SAME(Channel, operations, channel_buffer, ops);

FITS(EventCommon, event_common);
SAME(EventCommon, own, event_common, priv);
SAME(EventCommon, type, event_common, type);
SAME(EventCommon, recorder, event_common, child);
SAME(EventCommon, is_enabled, event_common, enabled);
SAME(EventCommon, has_filter, event_common, eval_filter);
SAME(EventCommon, run_filter, event_common, run_filter);

FITS(Recorder, event_recorder);
SAME(Recorder, common, event_recorder, parent);
SAME(Recorder, channel, event_recorder, chan);
