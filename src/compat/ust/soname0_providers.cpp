// liblttng-ust.so.0: providers and their tracepoints.

#include <dlfcn.h>

#include <span>
#include <tuple>

#include "compat/ust/draft.hpp"
#include "compat/ust/soname0.hpp"

namespace furrow::compat::soname0 {
namespace {

struct OwnEvent {
    AdaptedEvent adapted;
    Event plain;
    Event filtered;
    Filter filter;
};

const AdaptedEvent& event_of(const void* own) noexcept { return *static_cast<const AdaptedEvent*>(own); }

constexpr Operations operations{
    .unused = {},
    .has_write_string = 1,
    .deprecated = nullptr,
    .reserve =
        [](WriteContext* context, uint32_t /*id*/) {
            context->offset = 0;
            return reserve(event_of(context->event->own), *context);
        },
    .commit =
        [](WriteContext* context) {
            const Event& event = *context->event;
            static_cast<Draft*>(context->draft)
                ->commit(context->end, event.filters.next != &event.filters,
                         [context] { return context->ip; });
        },
    .write = [](WriteContext* context, const void* bytes,
                size_t size) { Draft::write(context->end, bytes, size); },
    .more_unused = {},
    .write_string = [](WriteContext* context, const char* text,
                       size_t size) { Draft::write_string(context->end, text, size); }};

// To a probe, there is always one session with one channel. The runtime knows the real ones.
constexpr int is_active = 1;
constexpr Channel channel{nullptr, 1, nullptr, &is_active, {}, {}, &operations, 0, nullptr};

/// This interface does not tell a filter the call site.
uint64_t filter(const Filter* own, const char* stack) {
    return run_filters(event_of(own->own), stack, nullptr) ? 1 : 0;
}

std::span<const Label> labels_of(const Field& field) noexcept {
    if (field.kind != Kind::enumeration) return {};
    const Enumeration& enumeration = *field.type.basic.labelled.enumeration;
    return {enumeration.labels, enumeration.label_count};
}

bool add_field(Registration& registration, const Field& field) noexcept {
    const auto add = [&](uint8_t shape, uint32_t bits, unsigned flags, uint32_t length = 0) {
        registration.add_field(field.name, shape, bits,
                               flags | (field.is_unwritten != 0 ? FURROW_FIELD_UNWRITTEN : 0), length);
        return bits <= 64;
    };
    const auto add_integers = [&](uint8_t shape, const Integer& integer, uint32_t length = 0) {
        const unsigned text = shape != FURROW_SHAPE_NUMBER && integer.encoding != 0 ? FURROW_FIELD_TEXT : 0;
        return add(shape, integer.bits,
                   integer_flags(integer.is_signed, integer.is_reversed, integer.base) | text, length);
    };
    for (const Label& label : labels_of(field))
        registration.add_label(label.text, label.first.value, label.last.value, (label.options & 1U) != 0);
    const auto& [basic, array, sequence] = std::tie(field.type.basic, field.type.array, field.type.sequence);
    switch (field.kind) {
        case Kind::integer: return add_integers(FURROW_SHAPE_NUMBER, basic.integer);
        case Kind::enumeration: return add_integers(FURROW_SHAPE_NUMBER, basic.labelled.container);
        case Kind::string: return add(FURROW_SHAPE_STRING, 0, 0);
        case Kind::real:
            return add(FURROW_SHAPE_NUMBER, basic.real.exponent_bits + basic.real.mantissa_bits,
                       FURROW_FIELD_REAL);
        case Kind::array: return add_integers(FURROW_SHAPE_ARRAY, array.element.basic.integer, array.length);
        case Kind::sequence:
            return add_integers(FURROW_SHAPE_SEQUENCE, sequence.element.basic.integer,
                                sequence.length.basic.integer.bits / 8);
        default: return false;
    }
}

void add_event(Registration& registration, OwnEvent& own, const EventDescription& description) noexcept {
    for (const Field& field : std::span(description.fields, description.field_count)) {
        if (!add_field(registration, field)) return registration.skip_event(description.name);
    }
    for (Event* event : {&own.plain, &own.filtered}) {
        event->channel = &channel;
        event->is_enabled = 1;
        event->description = &description;
        event->own = &own.adapted;
    }
    own.plain.filters = {&own.plain.filters, &own.plain.filters};
    own.filtered.filters = {&own.filter.link, &own.filter.link};
    own.filter = {&own.adapted, filter, 0, {&own.filtered.filters, &own.filtered.filters}};
    registration.add_event(
        own.adapted,
        {description.name, description.probe, description.signature, description.level, description.uri},
        &own.plain, &own.filtered);
}

/// With _LGPL_SOURCE, a program of these versions uses liburcu's own read side, which it has loaded.
void wait_for_urcu_readers() {
    for (const char* name : {"urcu_bp_synchronize_rcu", "synchronize_rcu_bp"}) {
        if (void* function = dlsym(RTLD_DEFAULT, name)) return reinterpret_cast<void (*)()>(function)();
    }
    // The program's own next dlerror() should not find this failure.
    dlerror();
}

}  // namespace
}  // namespace furrow::compat::soname0

using namespace furrow::compat;
using namespace furrow::compat::soname0;

#pragma GCC visibility push(default)
extern "C" {

/// Always 0: a provider aborts the program at any other result.
int lttng_probe_register(Provider* provider) {
    if (provider->major != provider_version) {
        report_unknown_version(provider->name, provider->major);
        return 0;
    }
    const std::span descriptions(provider->events, provider->event_count);
    size_t fields = 0;
    size_t labels = 0;
    for (const EventDescription* description : descriptions) {
        fields += description->field_count;
        for (const Field& field : std::span(description->fields, description->field_count))
            labels += labels_of(field).size();
    }
    Registration registration;
    if (!registration.allocate(0, descriptions.size() * sizeof(OwnEvent), fields, labels)) return 0;
    auto* event = static_cast<OwnEvent*>(registration.events());
    for (const EventDescription* description : descriptions) add_event(registration, *event++, *description);
    provider->own[0] = registration.finish();
    return 0;
}

void lttng_probe_unregister(Provider* provider) {
    if (provider->major == provider_version && provider->own[0] != nullptr)
        unregister(std::exchange(provider->own[0], nullptr), wait_for_urcu_readers);
}

int tracepoint_register_lib(Tracepoint* const* tracepoints, int count) {
    for (Tracepoint* each : std::span(tracepoints, static_cast<size_t>(count))) {
        if (each != nullptr && each->name != nullptr)
            add_site(tracepoints, 0, each->name, each->name, each->signature, each->state, each->probes);
    }
    furrow_adapter_connect();
    return 0;
}

int tracepoint_unregister_lib(Tracepoint* const* tracepoints) {
    furrow_adapter_remove(tracepoints);
    return 0;
}

void tp_rcu_read_lock_bp() { enter_probes(); }
void tp_rcu_read_unlock_bp() { leave_probes(); }
void* tp_rcu_dereference_sym_bp(void* pointer) { return pointer; }

/// Keeps an exiting program from clearing its pointers to the three above, under its other threads.
int tp_get_destructors_state() { return 0; }
void tp_disable_destructors() {}
}
#pragma GCC visibility pop
