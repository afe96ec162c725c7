#pragma once

#include "os/mapping.hpp"
#include "runtime/adapters.hpp"

// What the two binary interfaces share when a provider is loaded. It runs inside traced programs, and in
// their constructors: it throws nothing and calls no malloc().
namespace furrow::compat {

/// An entry of the list that a tracepoint calls, which ends with an empty one.
struct Probe {
    void (*function)() = nullptr;
    const void* data = nullptr;
};

/// How a field lies among the values that a probe prepares for filters.
struct Slot {
    enum Form : uint8_t { number, string, elements };

    Form form;
    /// Of an integer that the probe has turned from network order.
    uint8_t swapped_bytes;
};

/// What both interfaces know of an event.
struct AdaptedEvent {
    furrow_adapted_event registered;
    /// Without a filter, and with one.
    Probe probes[2][2];
    const Slot* slots;
    uint32_t field_count;
    uint32_t string_count;
};

struct EventSource {
    /// "provider:event".
    const char* name;
    void (*probe)();
    const char* signature;
    const int* const* level;
    const char* const* uri;
};

/// The memory of one provider's events, and their registration.
class Registration {
public:
    /// `fields` and `labels` count those of all its events. False if there is no memory.
    bool allocate(int soname, size_t event_bytes, size_t fields, size_t labels) noexcept;
    /// Zeroed, and as large as was asked for.
    void* events() const noexcept;

    // The fields of the next event. A number's labels come before it.
    void add_label(const char* text, uint64_t first, uint64_t last, bool follows) noexcept;
    void add_field(const char* name, uint8_t shape, uint32_t number_bits, unsigned flags,
                   uint32_t length = 0) noexcept;
    /// Takes back the last one, and returns its size in bytes.
    uint32_t take_length_field() noexcept;

    /// Gives `event` those fields. Its tracepoints will pass the probe one of the two pointers.
    void add_event(AdaptedEvent& event, const EventSource& source, const void* plain,
                   const void* filtered) noexcept;
    /// Forgets those fields, and tells the user.
    void skip_event(const char* name) noexcept;

    /// Returns what unregister() needs.
    void* finish() noexcept;

private:
    int soname_ = 0;
    os::Mapping lasting_;
    os::Mapping passing_;
    Slot* slots_ = nullptr;
    furrow_field* fields_ = nullptr;
    size_t field_count_ = 0;
    furrow_label* labels_ = nullptr;
    const furrow_label* open_labels_ = nullptr;
};

/// Returns once no thread is in the provider's probes. `other_readers` waits for those that we cannot see.
void unregister(void* registration, void (*other_readers)() = nullptr) noexcept;

void report_unknown_version(const char* provider, uint32_t version) noexcept;

/// `short_name` must last as long as the tracepoint.
void add_site(const void* module, int soname, const char* name, const char* short_name, const char* signature,
              int& state, const void*& probes) noexcept;

inline unsigned integer_flags(bool is_signed, bool is_reversed, uint32_t base) noexcept {
    return (is_signed ? FURROW_FIELD_SIGNED : 0) | (is_reversed ? FURROW_FIELD_BIG_ENDIAN : 0) |
           (base == 16 ? FURROW_FIELD_HEXADECIMAL : 0);
}

}  // namespace furrow::compat
