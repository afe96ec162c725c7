#pragma once

#include <cstdint>

// The numbers of the fields that Furrow writes, from the schemas in Perfetto's protos/perfetto/trace.
namespace furrow::exports::perfetto {

enum class Trace : uint32_t { packet = 1 };

enum class TracePacket : uint32_t {
    timestamp = 8,
    trusted_packet_sequence_id = 10,
    track_event = 11,
    interned_data = 12,
    sequence_flags = 13,
    track_descriptor = 60,
    perf_sample = 66,
};
enum SequenceFlag : uint32_t { state_cleared = 1, needs_state = 2 };

enum class TrackDescriptor : uint32_t {
    uuid = 1,
    name = 2,
    process = 3,
    thread = 4,
    parent_uuid = 5,
    counter = 8
};
enum class ProcessDescriptor : uint32_t { pid = 1, process_name = 6 };
enum class ThreadDescriptor : uint32_t { pid = 1, tid = 2, thread_name = 5 };
enum class CounterDescriptor : uint32_t { unit = 3 };
enum CounterUnit : int32_t { unspecified_unit = 0, bytes_unit = 3 };

enum class TrackEvent : uint32_t {
    category_iids = 3,
    debug_annotations = 4,
    type = 9,
    name_iid = 10,
    track_uuid = 11,
    counter_value = 30,
    source_location_iid = 34,
    double_counter_value = 44,
};
enum EventType : int32_t { slice_begin = 1, slice_end = 2, instant_event = 3, counter_event = 4 };

enum class DebugAnnotation : uint32_t {
    name_iid = 1,
    bool_value = 2,
    uint_value = 3,
    int_value = 4,
    double_value = 5,
    string_value = 6,
    pointer_value = 7,
    dict_entries = 11,
    array_values = 12,
};

enum class InternedData : uint32_t {
    event_categories = 1,
    event_names = 2,
    debug_annotation_names = 3,
    source_locations = 4,
    function_names = 5,
    frames = 6,
    callstacks = 7,
    build_ids = 16,
    mapping_paths = 17,
    mappings = 19,
};
/// Any of those. `text` is a source location's file, and only that has the other two.
enum class InternedEntry : uint32_t { iid = 1, text = 2, function_name = 3, line_number = 4 };

enum class PerfSample : uint32_t { pid = 2, tid = 3, callstack_iid = 4 };
enum class Callstack : uint32_t { iid = 1, frame_ids = 2 };
enum class StackFrame : uint32_t { iid = 1, function_name_id = 2, mapping_id = 3, rel_pc = 4 };
enum class Mapping : uint32_t { iid = 1, build_id = 2, path_string_ids = 7 };

}  // namespace furrow::exports::perfetto
