/* LTTng-UST's field and enumeration macros. Each field becomes a tuple (shape, name, flags, ...), and a
 * list of fields a run of tuples, which probes.h walks several times. It looks for
 * FURROW_FIELD_UNWRITTEN at the start of the flags. */
#ifndef FURROW_LTTNG_DETAIL_FIELDS_H
#define FURROW_LTTNG_DETAIL_FIELDS_H

/* The macros convert any type as C does, which strict C++ warns of. */
#ifdef __cplusplus
#pragma GCC system_header
#endif

#include "../ust-api-compat.h"

/* clang-format off */
#define lttng_ust_field_integer(type, name, value) (furrow_integer, name, 0, type, value, FURROW_NULL)
#define lttng_ust_field_integer_hex(type, name, value) \
    (furrow_integer, name, FURROW_FIELD_HEXADECIMAL, type, value, FURROW_NULL)
#define lttng_ust_field_integer_network(type, name, value) \
    (furrow_integer, name, FURROW_FIELD_BIG_ENDIAN, type, value, FURROW_NULL)
#define lttng_ust_field_integer_network_hex(type, name, value) \
    (furrow_integer, name, FURROW_FIELD_BIG_ENDIAN | FURROW_FIELD_HEXADECIMAL, type, value, FURROW_NULL)
#define lttng_ust_field_integer_nowrite(type, name, value) \
    (furrow_integer, name, FURROW_FIELD_UNWRITTEN, type, value, FURROW_NULL)
#define lttng_ust_field_enum(provider, labels, type, name, value) \
    (furrow_integer, name, 0, type, value, FURROW_LTTNG_SYMBOL(furrow_enumeration_, provider, labels))
#define lttng_ust_field_enum_nowrite(provider, labels, type, name, value) \
    (furrow_integer, name, FURROW_FIELD_UNWRITTEN, type, value, FURROW_LTTNG_SYMBOL(furrow_enumeration_, provider, labels))
#define lttng_ust_field_float(type, name, value) (furrow_real, name, 0, type, value)
#define lttng_ust_field_float_nowrite(type, name, value) (furrow_real, name, FURROW_FIELD_UNWRITTEN, type, value)
#define lttng_ust_field_string(name, value) (furrow_string, name, 0, value)
#define lttng_ust_field_string_nowrite(name, value) (furrow_string, name, FURROW_FIELD_UNWRITTEN, value)
#define lttng_ust_field_unused(value) (furrow_unused, ~, 0, value)
#define lttng_ust_field_unused_nowrite(value) (furrow_unused, ~, 0, value)

#define lttng_ust_field_array(type, name, first, count) (furrow_array, name, 0, type, first, count)
#define lttng_ust_field_array_hex(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_HEXADECIMAL, type, first, count)
#define lttng_ust_field_array_network(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_BIG_ENDIAN, type, first, count)
#define lttng_ust_field_array_network_hex(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_BIG_ENDIAN | FURROW_FIELD_HEXADECIMAL, type, first, count)
#define lttng_ust_field_array_text(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_TEXT, type, first, count)
#define lttng_ust_field_array_nowrite(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_UNWRITTEN, type, first, count)
#define lttng_ust_field_array_nowrite_hex(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_HEXADECIMAL, type, first, count)
#define lttng_ust_field_array_network_nowrite(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_BIG_ENDIAN, type, first, count)
#define lttng_ust_field_array_network_nowrite_hex(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_BIG_ENDIAN | FURROW_FIELD_HEXADECIMAL, type, first, count)
#define lttng_ust_field_array_text_nowrite(type, name, first, count) \
    (furrow_array, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_TEXT, type, first, count)

#define lttng_ust_field_sequence(type, name, first, count_type, count) \
    (furrow_sequence, name, 0, type, first, count_type, count)
#define lttng_ust_field_sequence_hex(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_HEXADECIMAL, type, first, count_type, count)
#define lttng_ust_field_sequence_network(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_BIG_ENDIAN, type, first, count_type, count)
#define lttng_ust_field_sequence_network_hex(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_BIG_ENDIAN | FURROW_FIELD_HEXADECIMAL, type, first, count_type, count)
#define lttng_ust_field_sequence_text(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_TEXT, type, first, count_type, count)
#define lttng_ust_field_sequence_nowrite(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_UNWRITTEN, type, first, count_type, count)
#define lttng_ust_field_sequence_nowrite_hex(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_HEXADECIMAL, type, first, count_type, count)
#define lttng_ust_field_sequence_network_nowrite(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_BIG_ENDIAN, type, first, count_type, count)
#define lttng_ust_field_sequence_network_nowrite_hex(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_BIG_ENDIAN | FURROW_FIELD_HEXADECIMAL, \
     type, first, count_type, count)
#define lttng_ust_field_sequence_text_nowrite(type, name, first, count_type, count) \
    (furrow_sequence, name, FURROW_FIELD_UNWRITTEN | FURROW_FIELD_TEXT, type, first, count_type, count)

/* A BLOB is recorded as hexadecimal bytes, as LTTng does in CTF 1.8, and without its media type. */
#define lttng_ust_field_fixed_length_blob(name, first, count, media_type) lttng_ust_field_array_hex(uint8_t, name, first, count)
#define lttng_ust_field_fixed_length_blob_nowrite(name, first, count, media_type) \
    lttng_ust_field_array_nowrite_hex(uint8_t, name, first, count)
#define lttng_ust_field_variable_length_blob(name, first, count_type, count, media_type) \
    lttng_ust_field_sequence_hex(uint8_t, name, first, count_type, count)
#define lttng_ust_field_variable_length_blob_nowrite(name, first, count_type, count, media_type) \
    lttng_ust_field_sequence_nowrite_hex(uint8_t, name, first, count_type, count)

#define lttng_ust_field_enum_value(label, value) {label, (uint64_t)(value), (uint64_t)(value), 0},
#define lttng_ust_field_enum_range(label, first, last) {label, (uint64_t)(first), (uint64_t)(last), 0},
#define lttng_ust_field_enum_auto(label) {label, 0, 0, 1},

#if LTTNG_UST_COMPAT_API(0)
#define ctf_integer lttng_ust_field_integer
#define ctf_integer_hex lttng_ust_field_integer_hex
#define ctf_integer_network lttng_ust_field_integer_network
#define ctf_integer_network_hex lttng_ust_field_integer_network_hex
#define ctf_integer_nowrite lttng_ust_field_integer_nowrite
#define ctf_enum lttng_ust_field_enum
#define ctf_enum_nowrite lttng_ust_field_enum_nowrite
#define ctf_float lttng_ust_field_float
#define ctf_float_nowrite lttng_ust_field_float_nowrite
#define ctf_string lttng_ust_field_string
#define ctf_string_nowrite lttng_ust_field_string_nowrite
#define ctf_unused lttng_ust_field_unused
#define ctf_unused_nowrite lttng_ust_field_unused_nowrite
#define ctf_array lttng_ust_field_array
#define ctf_array_hex lttng_ust_field_array_hex
#define ctf_array_network lttng_ust_field_array_network
#define ctf_array_network_hex lttng_ust_field_array_network_hex
#define ctf_array_text lttng_ust_field_array_text
#define ctf_array_nowrite lttng_ust_field_array_nowrite
#define ctf_array_nowrite_hex lttng_ust_field_array_nowrite_hex
#define ctf_array_network_nowrite lttng_ust_field_array_network_nowrite
#define ctf_array_network_nowrite_hex lttng_ust_field_array_network_nowrite_hex
#define ctf_array_text_nowrite lttng_ust_field_array_text_nowrite
#define ctf_sequence lttng_ust_field_sequence
#define ctf_sequence_hex lttng_ust_field_sequence_hex
#define ctf_sequence_network lttng_ust_field_sequence_network
#define ctf_sequence_network_hex lttng_ust_field_sequence_network_hex
#define ctf_sequence_text lttng_ust_field_sequence_text
#define ctf_sequence_nowrite lttng_ust_field_sequence_nowrite
#define ctf_sequence_nowrite_hex lttng_ust_field_sequence_nowrite_hex
#define ctf_sequence_network_nowrite lttng_ust_field_sequence_network_nowrite
#define ctf_sequence_network_nowrite_hex lttng_ust_field_sequence_network_nowrite_hex
#define ctf_sequence_text_nowrite lttng_ust_field_sequence_text_nowrite
#define ctf_enum_value lttng_ust_field_enum_value
#define ctf_enum_range lttng_ust_field_enum_range
#define ctf_enum_auto lttng_ust_field_enum_auto
#endif
/* clang-format on */

#endif
