#include "runtime/event_types.hpp"

#include "runtime/description.hpp"
#include "runtime/permanent.hpp"

namespace furrow::runtime {
namespace {

constinit Permanent<Plan> idle_plan;

void prepare_quickest_path(Plan& plan) noexcept {
    if (plan.bindings.size() != 1) return;
    const auto [channel, id] = plan.bindings[0];
    if (id == shm::no_event_id || channel->rings.clock() != shm::Clock::counter) return;
    if (!channel->contexts.are_thread_ids()) return;
    const auto size = static_cast<uint32_t>(sizeof(shm::RecordHeader) + channel->contexts.size());
    plan.lanes = channel->rings.cpu_lanes();
    plan.label = std::bit_cast<uint64_t>(shm::RecordLabel{size, id});
    plan.label_distance += channel->contexts.size();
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
    auto* type = create<EventType>(&*idle_plan, std::move(leaves), std::move(entry));
    if (type == nullptr || !types_.push(type)) {
        destroy(type);
        return nullptr;
    }
    by_checksum_.insert(checksum, type);
    return type;
}

const Plan* EventTypes::replan(EventType& type, Vector<Binding> bindings) noexcept {
    // Relaxed: only the lock's holder stores it.
    const Plan* former = type.plan.load(std::memory_order_relaxed);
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
        prepare_quickest_path(*plan);
    }
    type.state = plan != nullptr ? FURROW_STATE_PLAIN : FURROW_STATE_OFF;
    // Release: writers get the plan's content, and the channels that it names.
    type.plan.store(plan != nullptr ? plan : &*idle_plan, std::memory_order_release);
    return former == &*idle_plan ? nullptr : former;
}

}  // namespace furrow::runtime
