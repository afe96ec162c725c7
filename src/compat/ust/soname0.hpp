#pragma once

#include <cstddef>
#include <cstdint>

// The structures that LTTng-UST 2.10 to 2.12 compile into programs, as far as the adapter uses them.
namespace furrow::compat::soname0 {

inline constexpr uint32_t provider_version = 1;

enum class Kind : uint32_t { integer, enumeration, array, sequence, string, real };

struct Link {
    const Link* next;
    const Link* previous;
};

struct Integer {
    uint32_t bits;
    uint16_t alignment;
    uint32_t is_signed : 1;
    uint32_t is_reversed : 1;
    uint32_t base;
    uint32_t encoding;
};
struct LabelValue {
    uint64_t value;
    uint32_t is_signed : 1;
};
struct Label {
    LabelValue first;
    LabelValue last;
    const char* text;
    uint32_t options;  // bit 0: it follows the one before
    char padding[12];
};
struct Enumeration {
    const char* name;
    const Label* labels;
    uint32_t label_count;
};
union Basic {
    Integer integer;
    struct {
        const Enumeration* enumeration;
        Integer container;
    } labelled;
    struct {
        uint32_t exponent_bits;
        uint32_t mantissa_bits;
    } real;
    char padding[128];
};
struct BasicType {
    Kind kind;
    Basic basic;
};
struct Field {
    const char* name;
    Kind kind;
    union {
        Basic basic;
        struct {
            BasicType element;
            uint32_t length;
        } array;
        struct {
            BasicType length;
            BasicType element;
        } sequence;
    } type;
    uint32_t is_unwritten;
    char padding[28];
};
struct EventDescription {
    const char* name;
    void (*probe)();
    const void* contexts;
    const Field* fields;
    uint32_t field_count;
    const int** level;
    const char* signature;
    const char** uri;
};
struct Provider {
    const char* name;
    const EventDescription* const* events;
    uint32_t event_count;
    /// These two are the tracer's to use.
    void* own[2];
    Link unused;
    int is_lazy;
    uint32_t major;
    uint32_t minor;
};

struct Tracepoint {
    const char* name;
    int state;
    const void* probes;
    int* provider_reference;
    const char* signature;
    char padding[16];
};

// What a probe reads and calls. Where LTTng has private data, the adapter has its own.

struct Event;
struct WriteContext {
    void* channel;
    const Event* event;
    void* handle;
    size_t data_size;
    int largest_alignment;
    int cpu;
    /// These two are the tracer's own: the Draft, and where its payload goes on.
    void* draft;
    void* end;
    /// Probes advance it on machines that align their fields.
    uint64_t offset;
    uint64_t former_offset;
    uint64_t time;
    uint32_t flags;
    uint32_t struct_size;
    void* ip;
};
struct Operations {
    void* unused[2];
    uint64_t has_write_string;
    void* deprecated;
    int (*reserve)(WriteContext*, uint32_t id);
    void (*commit)(WriteContext*);
    void (*write)(WriteContext*, const void*, size_t);
    void* more_unused[4];
    void (*write_string)(WriteContext*, const char*, size_t);
};
struct Channel {
    void* buffers;
    int is_enabled;
    void* contexts;
    const int* session_is_active;
    int unused[3];
    Link link;
    const Operations* operations;
    int header_type;
    void* handle;
};
struct Filter {
    const void* own;
    /// Bit 0 of the result: record the event.
    uint64_t (*run)(const Filter*, const char* stack);
    int link_failed;
    Link link;
};
struct Event {
    uint32_t id;
    const Channel* channel;
    int is_enabled;
    const void* description;
    const void* own;
    void* contexts;
    uint32_t instrumentation;
    Link unused[2];
    void* deprecated;
    uint32_t deprecated_flag;
    Link filters;
    int has_rule_without_filter;
};

/// A context's description starts with the Field that names it.
struct ContextProvider {
    const char* name;
    void (*get_size)();
    void (*record)();
    void (*get_value)(Field*, void* value);
};

}  // namespace furrow::compat::soname0
