// The path of an enabled event. Nothing here locks, allocates or changes errno.

#include "runtime/write.hpp"

#include <furrow/detail/serialize.h>

#include "os/errno_guard.hpp"
#include "runtime/facts.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/process_events.hpp"
#include "runtime/retention.hpp"
#include "runtime/scratch.hpp"
#include "runtime/session.hpp"
#include "shm/status.hpp"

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

[[gnu::noinline]] void call_listener(const shm::Status& status) noexcept {
    const os::ErrnoGuard keep_errno;
    // With the collector's own: either it sees the event, or we see that it sleeps.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    shm::wake_collector_if_asleep(status);
}

/// Writes to a CPU's lane if it can, through the thread's scratch memory, and otherwise in place on a spare
/// one.
template <typename Payload>
[[gnu::always_inline]] inline void append(const Binding& binding, const Origin& origin,
                                          const Payload& payload, size_t content_size,
                                          const Contexts::Readings* readings) noexcept {
    Channel& channel = *binding.channel;
    shm::WritingThread& thread = origin.thread.writing;
    const size_t size = sizeof(shm::RecordHeader) + content_size;
    const size_t capacity = os::round_up(size + os::restartable_copy_excess, 16);
    const bool fits_cpu_lane = size <= shm::largest_cpu_record && os::current_cpu(thread.area) <= INT32_MAX &&
                               !shm::has_cpu_override();
    furrow_scratch_block block{};
    if (unsigned char* buffer =
            fits_cpu_lane ? try_take_scratch(origin.thread.adapter, capacity, block) : nullptr) {
        shm::Output output(reinterpret_cast<std::byte*>(buffer), capacity);
        output.put(shm::RecordLabel{static_cast<uint32_t>(size), binding.id});
        channel.contexts.put(output, origin, readings);
        payload.put(output);
        channel.rings.append(thread, reinterpret_cast<const shm::RecordLabel*>(buffer));
        return_scratch(buffer, block);
    } else if (shm::SpareRecord spare = channel.rings.reserve(thread, binding.id, content_size)) {
        channel.contexts.put(spare.output(), origin, readings);
        payload.put(spare.output());
    }
}

/// Out of line, so that other events do without the stack that the readings take.
template <typename Payload>
[[gnu::noinline]] void append_with_application_contexts(const Binding& binding, const Origin& origin,
                                                        const Payload& payload) noexcept {
    Contexts::Readings readings;
    const size_t contexts_size = binding.channel->contexts.measure(origin.thread, readings);
    append(binding, origin, payload, contexts_size + payload.size, &readings);
}

/// Out of line, for the stack that the readings take.
template <typename Payload>
[[gnu::noinline]] void keep(const Binding& binding, const Origin& origin, const Payload& payload) noexcept {
    const Channel& channel = *binding.channel;
    Contexts::Readings readings;
    const uint32_t cpu = shm::cpu_number(origin.thread.writing.area);
    const size_t size = sizeof(shm::RecordHeader) + sizeof cpu +
                        channel.contexts.measure(origin.thread, readings) + payload.size;
    if (binding.id == shm::no_event_id || size > shm::largest_description / 2) return;
    const size_t capacity = os::round_up(size, 16);
    furrow_scratch_block block{};
    auto* bytes = reinterpret_cast<char*>(
        take_scratch(origin.thread.adapter, 2 * capacity + Session::entry_overhead, block));
    if (bytes == nullptr) return;
    std::memset(bytes, 0, 2 * capacity + Session::entry_overhead);
    shm::Output output(reinterpret_cast<std::byte*>(bytes), capacity);
    output.put(shm::RecordHeader{channel.rings.read_clock(), static_cast<uint32_t>(size), binding.id});
    output.put(cpu);
    channel.contexts.put(output, origin, &readings);
    payload.put(output);
    channel.session->keep(channel, {bytes, shm::padded(static_cast<uint32_t>(size))},
                          {bytes + capacity, capacity + Session::entry_overhead});
    return_scratch(bytes, block);
}

template <typename Payload>
[[gnu::noinline]] void retain(const Binding& binding, const Payload& payload) noexcept {
    Retention::Entry* entry = Retention::claim(payload.size);
    if (entry == nullptr) return;
    shm::Output output(reinterpret_cast<std::byte*>(entry->payload()),
                       os::round_up(payload.size, alignof(Retention::Entry)));
    payload.put(output);
    entry->plan = binding.since;
    // Release: whoever replays the entry gets its content.
    entry->type.store(static_cast<const EventType*>(binding.target), std::memory_order_release);
}

template <typename Payload>
void record(const Binding& binding, const Origin& origin, const Payload& payload) noexcept {
    Channel& channel = *binding.channel;
    if (binding.use == Use::count) [[unlikely]]
        return count(binding, origin.thread.writing.area);
    if (binding.use == Use::retain) [[unlikely]]
        return retain(binding, payload);
    if (binding.id == shm::no_event_id) return channel.rings.refuse(shm::Refusal::undescribed);
    // Relaxed: forget_facts() sends the thread here again after it has changed the edition.
    if (origin.thread.named_edition != facts_edition.load(std::memory_order_relaxed) &&
        !origin.thread.is_dumping) [[unlikely]]
        introduce_thread(origin.thread);
    if (channel.contexts.has_application_contexts()) [[unlikely]] {
        append_with_application_contexts(binding, origin, payload);
    } else {
        append(binding, origin, payload, channel.contexts.fixed_size() + payload.size, nullptr);
    }
    if (channel.listener != nullptr) [[unlikely]]
        call_listener(*channel.listener);
    // After the record, so that a copy which is older than all that its lane holds is not also there.
    if (binding.use == Use::record_and_keep) [[unlikely]]
        origin.thread.is_dumping || !Retention::is_full() ? keep(binding, origin, payload)
                                                          : Retention::tell_of_limit(*channel.session);
}

[[gnu::always_inline]] inline bool passes(const Binding& binding, furrow_value* values,
                                          const Origin& origin) noexcept {
    for (const Filter* filter = binding.filters; filter != nullptr; filter = filter->next) {
        if (filter->accepts(values, origin)) return true;
    }
    return binding.filters == nullptr;
}

/// What a plan's prefilter says of an event.
enum class Verdict { undecided, rejected, for_shortcut };

/// Calls nothing, so that most events which filters reject need no stack frame.
[[gnu::always_inline]] inline Verdict prefilter(const EventType& type, const furrow_value* values) noexcept {
    ThreadState& thread = *current_thread;
    if (!thread.is_ready) [[unlikely]]
        return Verdict::undecided;
    const uint64_t token = EpochGuard::begin(thread);
    const Plan& plan = type.plan();
    const Verdict verdict = plan.prefilter == nullptr || !plan.prefilter->rejects(values) ? Verdict::undecided
                            : plan.is_beside_filters ? Verdict::for_shortcut
                                                     : Verdict::rejected;
    EpochGuard::end(thread, token);
    return verdict;
}

/// Lets the thread's next event take the shortcut.
void prepare_shortcut(const Plan& plan, const EpochGuard& reader) noexcept {
    os::disarm_sequence(os::rseq_area());
    if (plan.shortcut.contexts_offset != 0 && reader.is_outermost())
        plan.bindings[0].channel->contexts.keep_ready(reader.thread());
}

[[gnu::noinline]] void filter_and_record(const EventType& type, furrow_value* values,
                                         const void* caller) noexcept {
    const EpochGuard reader;
    if (!reader) return count_lost(type);
    const Origin origin{reader.thread(), caller};
    const Plan& plan = type.plan();
    if (plan.is_beside_filters) prepare_shortcut(plan, reader);
    uint64_t accepting = 0;
    for (const Binding& binding : plan.bindings) {
        if (!passes(binding, values, origin)) continue;
        record_values(binding, origin, type, values);
        if (binding.filters != nullptr) accepting |= binding.channel->bit;
    }
    if (accepting == 0) return;
    origin.thread.scopes.accepted_type = &type;
    origin.thread.scopes.accepting_channels = accepting;
}

/// Does all for an event whose one binding is a plain count, with no stack frame. Returns whether it was so.
[[gnu::always_inline]] inline bool count_alone(const EventType& type) noexcept {
    ThreadState& thread = *current_thread;
    if (!thread.is_ready) [[unlikely]]
        return false;
    const uint64_t token = EpochGuard::begin(thread);
    const Vector<Binding>& bindings = type.plan().bindings;
    const uint32_t cpu = os::current_cpu(thread.writing.area);
    const bool counts = bindings.size() == 1 && bindings[0].use == Use::count &&
                        bindings[0].takes_serialized && cpu <= INT32_MAX;
    if (counts) count_on(bindings[0], cpu);
    EpochGuard::end(thread, token);
    if (counts) os::disarm_sequence(thread.writing.area);
    return counts;
}

[[gnu::noinline]] void record_serialized(const EventType& type, SerializedPayload payload,
                                         const void* caller) noexcept {
    const EpochGuard reader;
    if (!reader) return count_lost(type);
    const Origin origin{reader.thread(), caller};
    const Plan& plan = type.plan();
    prepare_shortcut(plan, reader);
    for (const Binding& binding : plan.bindings) {
        if (binding.takes_serialized) record(binding, origin, payload);
    }
}

/// Serializes into `buffer`, which has room for FURROW_LARGEST_PAYLOAD bytes and the excess of a copy.
[[gnu::always_inline]] inline bool try_shortcut(const furrow_event* event, furrow_value* values,
                                                unsigned char* buffer) noexcept {
    unsigned char* end = buffer;
    furrow_value* value = values;
    for (const furrow_field& field : type_of(*event)->leaves) {
        if (furrow_measure(field, value) > static_cast<size_t>(buffer + FURROW_LARGEST_PAYLOAD - end))
            return false;
        if (field.shape == FURROW_SHAPE_NUMBER && (field.flags & FURROW_FIELD_UNWRITTEN) == 0) {
            // All eight bytes, which takes no call.
            furrow_put_integer(end, furrow_narrowed(field, value++->bits), sizeof(uint64_t));
            end += field.number_size;
        } else {
            end = furrow_put(end, field, *value++);
        }
    }
    return furrow_take_shortcut(event, buffer, static_cast<size_t>(end - buffer));
}

/// For an event that a trigger, or another session's filter, rejects.
[[gnu::noinline]] void take_shortcut(const furrow_event* event, furrow_value* values,
                                     const void* caller) noexcept {
    furrow_scratch_block block{};
    unsigned char* buffer = try_take_scratch(current_thread->adapter,
                                             FURROW_LARGEST_PAYLOAD + os::restartable_copy_excess, block);
    const bool is_committed = buffer != nullptr && try_shortcut(event, values, buffer);
    if (buffer != nullptr) return_scratch(buffer, block);
    if (!is_committed) filter_and_record(*type_of(*event), values, caller);
}

/// While it lasts, the thread's events have the name of the process, and not the one that the thread
/// remembers.
class Dumping {
public:
    explicit Dumping(ThreadState& thread) noexcept : thread_(thread) { set(true); }
    Dumping(const Dumping&) = delete;
    Dumping& operator=(const Dumping&) = delete;
    ~Dumping() { set(false); }

private:
    void set(bool is_dumping) const noexcept {
        thread_.is_dumping = is_dumping;
        thread_.facts.known = 0;
    }

    ThreadState& thread_;
};

}  // namespace

[[gnu::noinline]] void count_lost(const EventType& type) noexcept {
    for (const Binding& binding : type.plan().bindings) {
        if (binding.has_rings()) binding.channel->rings.refuse(shm::Refusal::no_memory);
    }
}

/// Out of line, so that an event which its filter rejects needs little of the stack.
[[gnu::noinline]] void record_values(const Binding& binding, const Origin& origin, const EventType& type,
                                     furrow_value* values) noexcept {
    if (binding.use == Use::count) return count(binding, origin.thread.writing.area);
    ValuePayload payload{type, values};
    payload.measure();
    record(binding, origin, payload);
}

bool is_accepted(const Binding& binding, furrow_value* values, const Origin& origin) noexcept {
    return passes(binding, values, origin);
}

void write_plain(const furrow_event* event, furrow_value* values, const void* caller) noexcept {
    const Vector<furrow_field>& leaves = type_of(*event)->leaves;
    const bool is_one_word = leaves.size() == 1 && leaves[0].shape == FURROW_SHAPE_NUMBER &&
                             leaves[0].number_size == sizeof(uint64_t);
    if (!is_one_word) return filter_and_record(*type_of(*event), values, caller);
    furrow_commit(event, reinterpret_cast<unsigned char*>(&values->bits), sizeof(uint64_t), caller);
}

void write_own(const EventType& type, furrow_value* values, const Audience& audience,
               Delivery delivery) noexcept {
    const EpochGuard reader;
    if (!reader) return count_lost(type);
    const Origin origin{reader.thread(), audience.caller};
    const bool is_dump = audience.session != nullptr;
    std::optional<Dumping> dumping;
    if (is_dump) dumping.emplace(origin.thread);
    ValuePayload payload{type, values};
    payload.measure();
    for (const Binding& binding : type.plan().bindings) {
        if (is_dump && binding.channel->session != audience.session) continue;
        if (binding.since <= audience.bound_after || !passes(binding, values, origin)) continue;
        const bool keeps = delivery == Delivery::both_for_addresses ? binding.channel->has_addresses
                                                                    : delivery != Delivery::recorded;
        if (keeps && binding.use == Use::record) keep(binding, origin, payload);
        if (delivery != Delivery::retained) record(binding, origin, payload);
    }
}

void write_again(const Binding& binding, furrow_value* values,
                 std::span<const unsigned char> payload) noexcept {
    const EpochGuard reader;
    if (!reader) return binding.channel->rings.refuse(shm::Refusal::no_memory);
    const Origin origin{reader.thread(), __builtin_return_address(0)};
    const Dumping dumping(origin.thread);
    if (passes(binding, values, origin))
        record(binding, origin, SerializedPayload{payload.data(), payload.size()});
}

}  // namespace furrow::runtime

using namespace furrow;
using namespace furrow::runtime;

void furrow_write(const furrow_event* event, const unsigned char* payload, size_t size, const void* caller) {
    const EventType* type = type_of(*event);
    if (type != nullptr && !count_alone(*type)) record_serialized(*type, {payload, size}, caller);
}

void furrow_write_values(const furrow_event* event, furrow_value* values, const void* caller) {
    const EventType* type = type_of(*event);
    if (type == nullptr) [[unlikely]]
        return;
    const Verdict verdict = prefilter(*type, values);
    if (verdict == Verdict::for_shortcut) return take_shortcut(event, values, caller);
    if (verdict == Verdict::undecided) filter_and_record(*type, values, caller);
}

bool furrow_adapter_filter(const furrow_event* event, furrow_value* values, const void* caller) {
    const EventType* type = type_of(*event);
    if (type == nullptr || prefilter(*type, values) == Verdict::rejected) return false;
    const EpochGuard reader;
    if (!reader) return count_lost(*type), false;
    const Origin origin{reader.thread(), caller};
    origin.thread.filtered_at = plans_published.load(std::memory_order_relaxed);
    const Vector<Binding>& bindings = type->plan().bindings;
    const auto accepts = [&](const Binding& binding) { return passes(binding, values, origin); };
    const Binding* refusing = std::find_if_not(bindings.begin(), bindings.end(), accepts);
    if (refusing == bindings.end()) return !bindings.empty();
    for (const Binding& binding : bindings) {
        if (&binding < refusing || (&binding > refusing && accepts(binding)))
            record_values(binding, origin, *type, values);
    }
    return false;
}

void furrow_adapter_write_accepted(const furrow_event* event, const unsigned char* payload, size_t size,
                                   const void* caller) {
    const EpochGuard reader;
    if (!reader) return count_lost(*type_of(*event));
    const Origin origin{reader.thread(), caller};
    for (const Binding& binding : type_of(*event)->plan().bindings) {
        // A borrowed state does not remember the filtering.
        if (binding.filters == nullptr || binding.since <= origin.thread.filtered_at || shares_storage())
            record(binding, origin, SerializedPayload{payload, size});
    }
}

void furrow_adapter_write_or_substitute(const furrow_event* event, const furrow_event* substitute,
                                        furrow_value* values, const void* caller) {
    const EventType& type = *type_of(*event);
    const EpochGuard reader;
    if (!reader) return count_lost(type);
    const Origin origin{reader.thread(), caller};
    uint64_t accepting = 0;
    for (const Binding& binding : type.plan().bindings) {
        if (!passes(binding, values, origin)) continue;
        record_values(binding, origin, type, values);
        accepting |= binding.channel->bit;
    }
    if (type_of(*substitute) == nullptr) return;
    for (const Binding& binding : type_of(*substitute)->plan().bindings) {
        if ((binding.channel->bit & accepting) == 0)
            record_values(binding, origin, *type_of(*substitute), values);
    }
}

uint64_t furrow_now() { return os::may_make(os::Calls::clock) ? os::monotonic_now() : 0; }

bool furrow_adapter_is_in_sandbox() { return !os::may_make(os::Calls::joining_sessions); }

bool furrow_adapter_may_profile() { return os::may_make(os::Calls::profiling); }

bool furrow_adapter_may_make(uint32_t group) { return os::may_make(os::Calls(group)); }

bool furrow_adapter_is_readable(uint64_t address) {
    const os::ErrnoGuard keep_errno;
    return os::is_readable(reinterpret_cast<const void*>(address));
}

void furrow_adapter_count_lost(const furrow_event* event) {
    const EpochGuard reader;
    count_lost(*type_of(*event));
}
