#include "runtime/event_types.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/description.hpp"
#include "runtime/permanent.hpp"

namespace furrow::runtime {
namespace {

constinit Permanent<Plan> idle_plan;

// What <furrow/detail/shortcut.h> has compiled into programs.
static_assert(offsetof(shm::Lane, head) == 0 && offsetof(shm::Lane, limit) == 8 &&
              shm::lane_data_offset == 4096);
static_assert(sizeof(shm::RecordHeader) == 16 && shm::record_alignment == 8);
static_assert(sizeof(shm::RecordHeader) + sizeof(furrow_contexts::bytes) + FURROW_LARGEST_PAYLOAD <=
              shm::largest_cpu_record);
static_assert(sizeof(furrow_contexts::bytes) <= shm::guard_size);
static_assert(offsetof(EventType, route) == 0 && offsetof(Plan, shortcut) == 0);

/// There is one if the event goes to one place, and needs nothing but the counter and constant contexts.
furrow_shortcut shortcut_for(const Vector<Binding>& bindings) noexcept {
    if (bindings.size() != 1) return {};
    const auto [channel, id] = bindings[0];
    const Contexts& contexts = channel->contexts;
    if (id == shm::no_event_id || channel->rings.clock() != shm::Clock::counter ||
        !contexts.can_be_kept_ready())
        return {};
    const auto size = static_cast<uint32_t>(sizeof(shm::RecordHeader) + contexts.size());
    const shm::CpuLanes& lanes = channel->rings.cpu_lanes();
    return {.lanes = lanes.table,
            .lane_count = lanes.count,
            .mask = lanes.mask,
            .label = std::bit_cast<uint64_t>(shm::RecordLabel{size, id}),
            .advance = shm::one_event + size + shm::record_alignment - 1,
            .contexts_offset = contexts.size() == 0 ? 0 : os::offset_from_thread_pointer(&current_thread),
            .contexts_key = contexts.key(),
            .contexts_size = contexts.size()};
}

}  // namespace

EventType* EventTypes::intern(const furrow_description& description) noexcept {
    Vector<char> entry = encode_description(description);
    if (entry.empty()) return nullptr;
    const uint64_t checksum = shm::Blob(text_of(entry)).header().checksum;
    if (EventType* const* known = by_checksum_.find(checksum)) return *known;

    Vector<furrow_field> leaves;
    for (const furrow_field* field = description.fields; field->name != nullptr; ++field) {
        const furrow_field leaf{nullptr,      field->shape,  field->number_size,
                                field->flags, field->length, nullptr};
        if (field->shape != FURROW_SHAPE_STRUCTURE && !leaves.push(leaf)) return nullptr;
    }
    auto* type =
        create<EventType>(furrow_route{&idle_plan->shortcut, os::offset_from_thread_pointer(os::rseq_area())},
                          std::move(leaves), std::move(entry));
    if (type == nullptr || !types_.push(type)) {
        destroy(type);
        return nullptr;
    }
    by_checksum_.insert(checksum, type);
    return type;
}

const Plan* EventTypes::replan(EventType& type, Vector<Binding> bindings) noexcept {
    const Plan* former = &type.plan();
    const auto same = [](const Binding& left, const Binding& right) {
        return left.channel == right.channel && left.id == right.id;
    };
    if (std::equal(bindings.begin(), bindings.end(), former->bindings.begin(), former->bindings.end(),
                   same)) {
        return nullptr;
    }
    // Without memory the event is off: the former plan may lead to a session that is about to go.
    Plan* plan = bindings.empty() ? nullptr : create<Plan>();
    if (plan != nullptr) {
        plan->bindings = std::move(bindings);
        plan->shortcut = shortcut_for(plan->bindings);
    }
    type.state = plan != nullptr ? FURROW_STATE_PLAIN : FURROW_STATE_OFF;
    // Release: writers get the plan's content, and the channels that it names.
    __atomic_store_n(&type.route.shortcut, plan != nullptr ? &plan->shortcut : &idle_plan->shortcut,
                     __ATOMIC_RELEASE);
    return former == &*idle_plan ? nullptr : former;
}

}  // namespace furrow::runtime
