// The path of an enabled event. Nothing here locks, allocates or changes errno.

#include <furrow/detail/serialize.h>

#include "runtime/event_types.hpp"

namespace furrow::runtime {
namespace {

/// A payload that the probe has serialized.
struct SerializedPayload {
    const unsigned char* bytes;
    size_t size;

    void put(shm::Output& output) const noexcept {
        if (size != 0) output.put(bytes, size);
    }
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

}  // namespace
}  // namespace furrow::runtime

using namespace furrow;
using namespace furrow::runtime;

void furrow_write(const furrow_event* event, const unsigned char* payload, size_t size,
                  const void* /*caller*/) {
    const EventType* type = type_of(*event);
    if (type == nullptr) return;
    const Reader reader;
    os::disarm_sequence(reader.thread().writing.area);
    const Plan& plan = type->plan();
    if (plan.shortcut.contexts_offset != 0 && reader.is_outermost())
        plan.bindings[0].channel->contexts.keep_ready(reader.thread());
    for (const Binding& binding : plan.bindings) {
        record(binding, reader.thread(), SerializedPayload{payload, size});
    }
}

void furrow_write_values(const furrow_event* event, furrow_value* values, const void* /*caller*/) {
    const EventType* type = type_of(*event);
    if (type == nullptr) return;
    const Reader reader;
    const Plan& plan = type->plan();
    if (plan.bindings.empty()) return;
    ValuePayload payload{*type, values};
    payload.measure();
    for (const Binding& binding : plan.bindings) record(binding, reader.thread(), payload);
}
