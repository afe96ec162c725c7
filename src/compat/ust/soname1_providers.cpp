// liblttng-ust.so.1: providers and their tracepoints.

#include <cstdio>
#include <span>

#include "compat/ust/draft.hpp"
#include "compat/ust/soname1.hpp"

namespace furrow::compat::soname1 {
namespace {

struct Event {
    AdaptedEvent adapted;
    /// Without a filter, and with one.
    EventCommon common[2];
    Recorder recorders[2];
};

const AdaptedEvent& event_of(const EventCommon& common) noexcept {
    return *static_cast<const AdaptedEvent*>(common.own);
}

constexpr Operations operations{
    .struct_size = sizeof(Operations),
    .own = nullptr,
    .reserve = [](WriteContext* context) { return reserve(event_of(*context->recorder->common), *context); },
    .commit =
        [](WriteContext* context) {
            static_cast<Draft*>(context->draft)
                ->commit(context->end, context->recorder->common->has_filter != 0,
                         [context] { return context->probe->ip; });
        },
    .write = [](WriteContext* context, const void* bytes, size_t size,
                size_t /*alignment*/) { Draft::write(context->end, bytes, size); },
    .write_string = [](WriteContext* context, const char* text,
                       size_t size) { Draft::write_string(context->end, text, size); },
    .write_padded_text = [](WriteContext* context, const char* text,
                            size_t size) { Draft::write_padded_text(context->end, text, size); }};

// To a probe, there is always one session with one channel. The runtime knows the real ones.
constexpr Session session{sizeof(Session), nullptr, 1};
constexpr ChannelCommon channel_common{sizeof(ChannelCommon), nullptr, 0, nullptr, 1, &session};
constexpr Channel channel{sizeof(Channel), &channel_common, nullptr, &operations};

EventCommon::Verdict filter(const EventCommon* common, const char* stack, const ProbeContext* probe,
                            void* /*unused*/) {
    return run_filters(event_of(*common), stack, probe->ip) ? EventCommon::accept : EventCommon::reject;
}

template <typename Specific>
const Specific& as(const Type* type) noexcept {
    return *reinterpret_cast<const Specific*>(type);
}

std::span<const Field* const> fields_of(const EventDescription& event) noexcept {
    return {event.event_class->fields, event.event_class->field_count};
}

std::span<const Label* const> labels_of(const Field& field) noexcept {
    if (field.type->kind != Kind::enumeration) return {};
    const Enumeration& enumeration = *as<EnumerationType>(field.type).enumeration;
    return {enumeration.labels, enumeration.label_count};
}

bool add_field(Registration& registration, const Field& field) noexcept {
    const unsigned use = field.is_unwritten ? FURROW_FIELD_UNWRITTEN : 0;
    const auto add_integers = [&](uint8_t shape, const Type* type, uint32_t length = 0,
                                  bool is_text = false) {
        if (type->kind != Kind::integer) return false;
        const auto& integer = as<IntegerType>(type);
        const unsigned flags = integer_flags(integer.is_signed, integer.is_reversed, integer.base);
        registration.add_field(field.name, shape, integer.bits,
                               use | flags | (is_text ? FURROW_FIELD_TEXT : 0), length);
        return integer.bits <= 64;
    };
    const auto add = [&](uint8_t shape, uint32_t bits, unsigned flags, uint32_t length = 0) {
        registration.add_field(field.name, shape, bits, use | flags, length);
        return bits <= 64;
    };
    for (const Label* label : labels_of(field))
        registration.add_label(label->text, label->first.value, label->last.value,
                               (label->options & 1U) != 0);
    switch (field.type->kind) {
        case Kind::integer: return add_integers(FURROW_SHAPE_NUMBER, field.type);
        case Kind::enumeration:
            return add_integers(FURROW_SHAPE_NUMBER, as<EnumerationType>(field.type).container);
        case Kind::string: return add(FURROW_SHAPE_STRING, 0, 0);
        case Kind::real: {
            const auto& real = as<RealType>(field.type);
            return add(FURROW_SHAPE_NUMBER, real.exponent_bits + real.mantissa_bits, FURROW_FIELD_REAL);
        }
        case Kind::array: {
            const auto& array = as<ArrayType>(field.type);
            return add_integers(FURROW_SHAPE_ARRAY, array.element, array.length, array.encoding != 0);
        }
        case Kind::sequence: {
            const auto& sequence = as<SequenceType>(field.type);
            return add_integers(FURROW_SHAPE_SEQUENCE, sequence.element, registration.take_length_field(),
                                sequence.encoding != 0);
        }
        case Kind::fixed_blob:
            return add(FURROW_SHAPE_ARRAY, 8, FURROW_FIELD_HEXADECIMAL,
                       static_cast<uint32_t>(as<FixedBlobType>(field.type).length));
        case Kind::varying_blob:
            return add(FURROW_SHAPE_SEQUENCE, 8, FURROW_FIELD_HEXADECIMAL, registration.take_length_field());
        default: return false;
    }
}

struct FullName {
    FullName(const char* provider, const char* event) noexcept {
        std::snprintf(text, sizeof text, "%s:%s", provider, event);
    }
    char text[512];
};

void add_event(Registration& registration, Event& event, const EventDescription& description) noexcept {
    const FullName name(description.provider->name, description.name);
    for (const Field* field : fields_of(description)) {
        if (!add_field(registration, *field)) return registration.skip_event(name.text);
    }
    for (const int has_filter : {0, 1}) {
        event.recorders[has_filter] = {sizeof(Recorder), &event.common[has_filter], nullptr, &channel};
        event.common[has_filter] = {sizeof(EventCommon), &event.adapted, 0, &event.recorders[has_filter], 1,
                                    has_filter,          filter};
    }
    const EventClass& event_class = *description.event_class;
    registration.add_event(
        event.adapted,
        {name.text, event_class.probe, event_class.signature, description.level, description.uri},
        &event.common[0], &event.common[1]);
}

/// A provider aborts the program if it gets no handle.
char skipped;

}  // namespace
}  // namespace furrow::compat::soname1

using namespace furrow::compat;
using namespace furrow::compat::soname1;

#pragma GCC visibility push(default)
extern "C" {

void* lttng_ust_probe_register(const Provider* provider) {
    if (provider->major < oldest_provider || provider->major > newest_provider) {
        report_unknown_version(provider->name, provider->major);
        return &skipped;
    }
    const std::span descriptions(provider->events, provider->event_count);
    size_t fields = 0;
    size_t labels = 0;
    for (const EventDescription* description : descriptions) {
        fields += fields_of(*description).size();
        for (const Field* field : fields_of(*description)) labels += labels_of(*field).size();
    }
    Registration registration;
    if (!registration.allocate(1, descriptions.size() * sizeof(Event), fields, labels)) return &skipped;
    auto* event = static_cast<Event*>(registration.events());
    for (const EventDescription* description : descriptions) add_event(registration, *event++, *description);
    return registration.finish();
}

void lttng_ust_probe_unregister(void* registration) {
    if (registration != nullptr && registration != &skipped) unregister(registration);
}

int lttng_ust_tracepoint_module_register(Tracepoint* const* tracepoints, int count) {
    for (Tracepoint* each : std::span(tracepoints, static_cast<size_t>(count))) {
        if (each == nullptr || each->event_name == nullptr) continue;
        add_site(tracepoints, 1, FullName(each->provider_name, each->event_name).text, each->event_name,
                 each->signature, each->state, each->probes);
    }
    furrow_adapter_connect();
    return 0;
}

int lttng_ust_tracepoint_module_unregister(Tracepoint* const* tracepoints) {
    furrow_adapter_remove(tracepoints);
    return 0;
}

void lttng_ust_tp_rcu_read_lock() { enter_probes(); }
void lttng_ust_tp_rcu_read_unlock() { leave_probes(); }
void* lttng_ust_tp_rcu_dereference_sym(void* pointer) { return pointer; }

/// Keeps an exiting program from clearing its pointers to the three above, under its other threads.
int lttng_ust_tp_get_destructors_state() { return 0; }
void lttng_ust_tp_disable_destructors() {}

// With _LGPL_SOURCE, a program's outermost section copies the first to its count, and relies on the second.
alignas(128) unsigned long lttng_ust_urcu_gp[16] = {1};
int lttng_ust_urcu_has_sys_membarrier = 1;
void lttng_ust_urcu_register() { own_thread(); }
void lttng_ust_urcu_register_thread() { own_thread(); }
void lttng_ust_urcu_read_lock() { enter_probes(); }
void lttng_ust_urcu_read_unlock() { leave_probes(); }
int lttng_ust_urcu_read_ongoing() { return static_cast<int>(own_thread().nesting); }
void lttng_ust_urcu_synchronize_rcu() { furrow_adapter_remove(&skipped); }
// The runtime's own handlers do the work.
void lttng_ust_urcu_before_fork() {}
void lttng_ust_urcu_after_fork_parent() {}
void lttng_ust_urcu_after_fork_child() {}

// Sequentially consistent, which is no weaker than LTTng's.
void* lttng_ust_rcu_dereference_sym(void* pointer) { return pointer; }
void* lttng_ust_rcu_xchg_pointer_sym(void** place, void* value) {
    return __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST);
}
void* lttng_ust_rcu_set_pointer_sym(void** place, void* value) {
    __atomic_store_n(place, value, __ATOMIC_SEQ_CST);
    return value;
}
void* lttng_ust_rcu_cmpxchg_pointer_sym(void** place, void* expected, void* value) {
    __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return expected;
}
}
#pragma GCC visibility pop
