// The path of an enabled event. Nothing here locks, allocates or changes errno.

#include <furrow/detail/serialize.h>

#include "runtime/event_types.hpp"

namespace furrow::runtime {
namespace {

static_assert(sizeof(shm::RecordHeader) + sizeof(ThreadState::ids) + FURROW_LARGEST_PAYLOAD <=
              shm::largest_cpu_record);
static_assert(FURROW_ROOM_AFTER >= os::restartable_copy_excess);

/// A payload that the probe has serialized.
struct SerializedPayload {
    const unsigned char* bytes;
    size_t size;

    void put(shm::Output& output) const noexcept { output.put(bytes, size); }
};

/// A payload that is still in the program's variables.
struct ValuePayload {
    const EventType& type;
    furrow_value* values;
    size_t size = 0;

    void measure() noexcept {
        furrow_value* value = values;
        for (const furrow_field& field : type.leaves) size += furrow_measure(field, value++);
    }

    void put(shm::Output& output) const noexcept {
        const furrow_value* value = values;
        for (const furrow_field& field : type.leaves) put_field(output, field, *value++);
    }

    static void put_field(shm::Output& output, const furrow_field& field,
                          const furrow_value& value) noexcept {
        if ((field.flags & FURROW_FIELD_UNWRITTEN) != 0) return;
        if (field.shape == FURROW_SHAPE_NUMBER) {
            const uint64_t bits = furrow_narrowed(field, value.bits);
            output.put_low_bytes(bits, field.number_size);
        } else if (field.shape == FURROW_SHAPE_STRING) {
            output.put(static_cast<uint32_t>(value.count));
            if (value.count != 0) output.put(furrow_address(value), value.count);
        } else {
            if (field.shape == FURROW_SHAPE_SEQUENCE) output.put_low_bytes(value.count, field.length);
            const size_t readable = furrow_readable(field, value);
            if (readable != 0) output.put(furrow_address(value), readable);
            output.put_zeros(value.count * field.number_size - readable);
        }
    }
};

template <typename Payload>
void record(const Binding& binding, ThreadState& thread, const Payload& payload) noexcept {
    Channel& channel = *binding.channel;
    if (binding.id == shm::no_event_id) return channel.rings.refuse(shm::Refusal::undescribed);
    const size_t content_size = channel.contexts.size() + payload.size;
    const size_t size = sizeof(shm::RecordHeader) + content_size;
    if (size <= shm::largest_cpu_record && os::current_cpu(thread.writing.area) <= INT32_MAX) {
        alignas(shm::RecordLabel) std::byte buffer[shm::largest_cpu_record + os::restartable_copy_excess];
        shm::Output output(buffer, sizeof buffer);
        output.put(shm::RecordLabel{static_cast<uint32_t>(size), binding.id});
        channel.contexts.put(output, thread);
        payload.put(output);
        channel.rings.append(thread.writing, reinterpret_cast<const shm::RecordLabel*>(buffer));
    } else if (shm::SpareRecord spare = channel.rings.reserve(thread.writing, binding.id, content_size)) {
        channel.contexts.put(spare.output(), thread);
        payload.put(spare.output());
    }
}

/// Acquire: pairs with the store that publishes the plan.
[[gnu::always_inline]] inline const Plan& plan_of(const EventType& type) noexcept {
    return *type.plan.load(std::memory_order_acquire);
}

[[gnu::noinline]] void write_in_general(const furrow_event* event, const unsigned char* payload, size_t size,
                                        const void* /*caller*/) noexcept {
    const EventType* type = type_of(*event);
    if (type == nullptr) return;
    const Reader reader;
    for (const Binding& binding : plan_of(*type).bindings) {
        record(binding, reader.thread(), SerializedPayload{payload, size});
    }
}

}  // namespace
}  // namespace furrow::runtime

using namespace furrow;
using namespace furrow::runtime;

void furrow_write(const furrow_event* event, unsigned char* payload, size_t size, const void* caller) {
    ThreadState& thread = *current_thread;
    const EventType* type = type_of(*event);
    // A signal handler that has interrupted an event takes the general path, which lets this one skip a test.
    if (type != nullptr && is_own(thread) && begin_reading(thread) == 0) [[likely]] {
        const Plan& plan = plan_of(*type);
        // The label then covers whichever of the ids the channel does not record.
        std::memcpy(payload - sizeof thread.ids, &thread.ids, sizeof thread.ids);
        const uint64_t label = plan.label + size;
        unsigned char* start = payload - plan.label_distance;
        std::memcpy(start, &label, sizeof label);
        const shm::Attempt attempt = shm::try_append(plan.lanes, thread.writing.area, start,
                                                     static_cast<uint32_t>(label), os::read_counter);
        end_reading(thread, 0);
        if (attempt == shm::Attempt::committed) [[likely]]
            return;
    }
    write_in_general(event, payload, size, caller);
}

void furrow_write_values(const furrow_event* event, furrow_value* values, const void* /*caller*/) {
    const EventType* type = type_of(*event);
    if (type == nullptr) return;
    const Reader reader;
    const Plan& plan = plan_of(*type);
    if (plan.bindings.empty()) return;
    ValuePayload payload{*type, values};
    payload.measure();
    for (const Binding& binding : plan.bindings) record(binding, reader.thread(), payload);
}
