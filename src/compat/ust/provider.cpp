#include "compat/ust/provider.hpp"

#include <cstdio>

#include "os/errno_guard.hpp"

namespace furrow::compat {
namespace {

/// Starts a provider's memory, whose address also stands for it as a module.
struct alignas(16) Header {
    size_t size;
};

}  // namespace

bool Registration::allocate(int soname, size_t event_bytes, size_t fields, size_t labels) noexcept {
    const os::ErrnoGuard keep_errno;
    soname_ = soname;
    lasting_ = os::Mapping::anonymous(sizeof(Header) + event_bytes + fields * sizeof(Slot));
    // Each list of labels has an entry at its end, and so has the list of fields.
    passing_ = os::Mapping::anonymous((fields + 1) * sizeof(furrow_field) +
                                      (labels + fields) * sizeof(furrow_label));
    if (!lasting_ || !passing_) return false;
    reinterpret_cast<Header*>(lasting_.data())->size = lasting_.size();
    slots_ = reinterpret_cast<Slot*>(lasting_.data() + sizeof(Header) + event_bytes);
    fields_ = reinterpret_cast<furrow_field*>(passing_.data());
    labels_ = reinterpret_cast<furrow_label*>(fields_ + fields + 1);
    return true;
}

void* Registration::events() const noexcept { return lasting_.data() + sizeof(Header); }

void Registration::add_label(const char* text, uint64_t first, uint64_t last, bool follows) noexcept {
    if (open_labels_ == nullptr) open_labels_ = labels_;
    *labels_++ = {text, first, last, follows ? 1 : 0};
}

void Registration::add_field(const char* name, uint8_t shape, uint32_t number_bits, unsigned flags,
                             uint32_t length) noexcept {
    if (open_labels_ != nullptr) *labels_++ = {};
    const auto size = static_cast<uint8_t>(number_bits / 8);
    const bool is_swapped = shape == FURROW_SHAPE_NUMBER && (flags & FURROW_FIELD_BIG_ENDIAN) != 0;
    slots_[field_count_] = {shape == FURROW_SHAPE_NUMBER   ? Slot::number
                            : shape == FURROW_SHAPE_STRING ? Slot::string
                                                           : Slot::elements,
                            is_swapped ? size : uint8_t{0}};
    fields_[field_count_++] = {
        name, shape, size, static_cast<uint16_t>(flags), length, std::exchange(open_labels_, nullptr)};
}

uint32_t Registration::take_length_field() noexcept {
    return field_count_ == 0 ? 0 : fields_[--field_count_].number_size;
}

void Registration::add_event(AdaptedEvent& event, const EventSource& source, const void* plain,
                             const void* filtered) noexcept {
    event = {.registered = {.event = {},
                            .key = furrow_adapter_key(soname_, source.name, source.signature),
                            .name_key = furrow_adapter_key(soname_, source.name, ""),
                            .plain_probes = event.probes[0],
                            .filtered_probes = event.probes[1]},
             .probes = {{{source.probe, plain}}, {{source.probe, filtered}}},
             .slots = slots_,
             .field_count = static_cast<uint32_t>(field_count_),
             .string_count = 0};
    for (size_t index = 0; index < field_count_; ++index)
        event.string_count += slots_[index].form == Slot::string ? 1 : 0;
    fields_[field_count_] = {};
    const furrow_description description{sizeof description,
                                         source.name,
                                         fields_,
                                         source.level != nullptr ? *source.level : nullptr,
                                         source.uri,
                                         nullptr,
                                         nullptr,
                                         nullptr,
                                         0};
    furrow_adapter_add_event(lasting_.data(), &event.registered, &description);
    slots_ += std::exchange(field_count_, 0);
}

void Registration::skip_event(const char* name) noexcept {
    field_count_ = 0;
    char message[512];
    std::snprintf(message, sizeof message,
                  "%.300s was not recorded: a field has a type that Furrow does not know", name);
    furrow_adapter_notify(message);
}

void* Registration::finish() noexcept {
    furrow_adapter_connect();
    return lasting_.release();
}

void unregister(void* registration, void (*other_readers)()) noexcept {
    const os::ErrnoGuard keep_errno;
    const bool is_unused = furrow_adapter_remove(registration);
    if (other_readers != nullptr) other_readers();
    // Otherwise it stays, which at worst wastes a few pages.
    if (is_unused) furrow_adapter_unmap(registration, static_cast<Header*>(registration)->size);
}

void report_unknown_version(const char* provider, uint32_t version) noexcept {
    char message[512];
    std::snprintf(message, sizeof message,
                  "the provider %.200s of %.100s was not recorded: its version, %u, is unknown", provider,
                  program_invocation_short_name, version);
    furrow_adapter_notify(message);
}

void add_site(const void* module, int soname, const char* name, const char* short_name, const char* signature,
              int& state, const void*& probes) noexcept {
    const furrow_adapted_site site{&state,
                                   &probes,
                                   furrow_adapter_key(soname, name, signature),
                                   furrow_adapter_key(soname, name, ""),
                                   short_name,
                                   nullptr};
    furrow_adapter_add_site(module, &site);
}

}  // namespace furrow::compat
