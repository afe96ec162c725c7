#pragma once

#include <cstddef>
#include <cstdint>

// The structures that LTTng-UST 2.13 and later compile into programs, as far as the adapter uses them.
// tests/system/programs/layouts.cpp compares them with the real headers.
namespace furrow::compat::soname1 {

inline constexpr uint32_t oldest_provider = 3;
inline constexpr uint32_t newest_provider = 4;

enum class Kind : uint32_t {
    integer,
    string,
    real,
    dynamic,
    enumeration,
    array,
    sequence,
    structure,
    fixed_blob,
    varying_blob
};

struct Type {
    Kind kind;
    uint32_t struct_size;
};
struct IntegerType {
    Type type;
    uint32_t bits;
    uint16_t alignment;
    uint32_t is_signed : 1;
    uint32_t is_reversed : 1;
    uint32_t base;
};
struct RealType {
    Type type;
    uint32_t exponent_bits;
    uint32_t mantissa_bits;
};
struct LabelValue {
    uint64_t value;
    uint32_t is_signed : 1;
};
struct Label {
    uint32_t struct_size;
    LabelValue first;
    LabelValue last;
    const char* text;
    uint32_t options;  // bit 0: it follows the one before
};
struct Enumeration {
    uint32_t struct_size;
    const char* name;
    const Label* const* labels;
    uint32_t label_count;
};
struct EnumerationType {
    Type type;
    const Enumeration* enumeration;
    const Type* container;
};
struct ArrayType {
    Type type;
    const Type* element;
    uint32_t length;
    uint32_t alignment;
    uint32_t encoding;
};
/// Its length is the field before it.
struct SequenceType {
    Type type;
    const char* length_name;
    const Type* element;
    uint32_t alignment;
    uint32_t encoding;
};
struct FixedBlobType {
    Type type;
    uint64_t length;
};

struct Field {
    uint32_t struct_size;
    const char* name;
    const Type* type;
    uint32_t is_unwritten : 1;
};
struct EventClass {
    uint32_t struct_size;
    const Field* const* fields;
    size_t field_count;
    void (*probe)();
    const char* signature;
};
struct Provider;
struct EventDescription {
    uint32_t struct_size;
    const char* name;
    const Provider* provider;
    const EventClass* event_class;
    const int** level;
    const char** uri;
};
struct Provider {
    uint32_t struct_size;
    const char* name;
    const EventDescription* const* events;
    uint32_t event_count;
    uint32_t major;
    uint32_t minor;
};

struct Tracepoint {
    uint32_t struct_size;
    const char* provider_name;
    const char* event_name;
    int state;
    const void* probes;
    int* provider_reference;
    const char* signature;
};

// What a probe reads and calls. Where LTTng has private data, the adapter has its own.

struct ProbeContext {
    uint32_t struct_size;
    void* ip;
};
struct Recorder;
struct WriteContext {
    uint32_t struct_size;
    const Recorder* recorder;
    /// The probe does not read it back, so it serves for the Draft from then on.
    union {
        size_t data_size;
        void* draft;
    };
    int largest_alignment;
    const ProbeContext* probe;
    /// The tracer's own: where the payload goes on.
    void* end;
};
struct Operations {
    uint32_t struct_size;
    void* own;
    int (*reserve)(WriteContext*);
    void (*commit)(WriteContext*);
    void (*write)(WriteContext*, const void*, size_t, size_t alignment);
    void (*write_string)(WriteContext*, const char*, size_t);
    void (*write_padded_text)(WriteContext*, const char*, size_t);
};
struct Session {
    uint32_t struct_size;
    void* own;
    int is_active;
};
struct ChannelCommon {
    uint32_t struct_size;
    void* own;
    uint32_t type;
    void* child;
    int is_enabled;
    const Session* session;
};
struct Channel {
    uint32_t struct_size;
    const ChannelCommon* common;
    void* own;
    const Operations* operations;
};
struct EventCommon {
    enum Verdict : int { accept, reject };

    uint32_t struct_size;
    const void* own;
    uint32_t type;  // 0: a recorder
    const Recorder* recorder;
    int is_enabled;
    int has_filter;
    Verdict (*run_filter)(const EventCommon*, const char* stack, const ProbeContext*, void*);
};
struct Recorder {
    uint32_t struct_size;
    const EventCommon* common;
    void* own;
    const Channel* channel;
};

struct ContextName {
    uint32_t struct_size;
    const Field* field;
    const char* name;
};
struct ContextProvider {
    uint32_t struct_size;
    const char* name;
    void (*get_size)();
    void (*record)();
    void (*get_value)(ContextName*, ProbeContext*, void* value);
    void* own;
};

}  // namespace furrow::compat::soname1
