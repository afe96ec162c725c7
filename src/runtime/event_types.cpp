#include "runtime/event_types.hpp"

#include <furrow/detail/serialize.h>

#include "os/valgrind.hpp"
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
static_assert(offsetof(EventType, inline_prefilter) == offsetof(furrow_prefiltered_route, prefilter));
static_assert(offsetof(EventType, route) == 0 && offsetof(Plan, shortcut) == 0);

/// There is one if the event needs nothing but the counter and constant contexts.
furrow_shortcut shortcut_for(const Binding& binding) noexcept {
    const Channel* channel = binding.channel;
    if (binding.use != Use::record || binding.filters != nullptr || channel->listener != nullptr ||
        shm::has_cpu_override())
        return {};
    const uint32_t id = binding.id;
    const Contexts& contexts = channel->contexts;
    if (id == shm::no_event_id || channel->rings.clock() != shm::Clock::counter ||
        !contexts.can_be_kept_ready())
        return {};
    const auto size = static_cast<uint32_t>(sizeof(shm::RecordHeader) + contexts.fixed_size());
    const shm::CpuLanes& lanes = channel->rings.cpu_lanes();
    return {
        .lanes = lanes.table,
        .lane_count = lanes.count,
        .mask = lanes.mask,
        .label = std::bit_cast<uint64_t>(shm::RecordLabel{size, id}),
        .advance = shm::one_event + size + shm::record_alignment - 1,
        .contexts_offset = contexts.fixed_size() == 0 ? 0 : os::offset_from_thread_pointer(&current_thread),
        .contexts_key = contexts.key(),
        .contexts_size = contexts.fixed_size()};
}

Prefilter* prefilter_for(std::span<const Binding> bindings) noexcept {
    Prefilter prefilter;
    for (const Binding& binding : bindings) {
        if (binding.filters == nullptr) return nullptr;
        for (const Filter* filter = binding.filters; filter != nullptr; filter = filter->next) {
            if (!prefilter.add(*filter)) return nullptr;
        }
    }
    return create<Prefilter>(prefilter);
}

void add_quick_ways(Plan& plan) noexcept {
    const std::span<const Binding> bindings(plan.bindings.data(), plan.bindings.size());
    if (bindings.empty()) return;
    const furrow_shortcut shortcut = shortcut_for(bindings[0]);
    plan.is_beside_filters = shortcut.lane_count != 0 && bindings.size() > 1;
    if (shortcut.lane_count == 0 || plan.is_beside_filters)
        plan.prefilter = prefilter_for(bindings.subspan(plan.is_beside_filters ? 1 : 0));
    // A probe that is about to take the shortcut has not asked any filter.
    if (bindings.size() == 1 || plan.prefilter != nullptr) plan.shortcut = shortcut;
}

/// Returns whether probes should ask it.
bool publish_inline_prefilter(EventType& type, const Plan& plan) noexcept {
    // A rejected event may go on to furrow_write(), which must then know to leave the filters' channels out.
    const auto would_take_it = [](const Binding& each) {
        return each.filters != nullptr && each.takes_serialized;
    };
    if (plan.prefilter == nullptr ||
        (plan.is_beside_filters && std::ranges::any_of(plan.bindings, would_take_it)))
        return false;
    const InlinePrefilter derived(plan.prefilter->tests());
    // A probe that passed over one of them would look up the wrong outcomes.
    const auto can_be_tested = [&](uint32_t field) { return furrow_can_be_tested(type.leaves[field]) != 0; };
    if (!derived.rejects_any() || !std::ranges::all_of(derived.fields(), can_be_tested)) return false;
    if (type.inline_prefilter == nullptr) {
        const size_t size =
            offsetof(furrow_prefilter, ranges) +
            std::min<size_t>(type.leaves.size(), FURROW_PREFILTER_FIELDS) * sizeof(furrow_range);
        void* memory = allocate(size);
        if (memory == nullptr) return false;
        type.inline_prefilter = static_cast<furrow_prefilter*>(std::memset(memory, 0, size));
    }
    derived.publish(*type.inline_prefilter, plan.is_beside_filters);
    return true;
}

}  // namespace

EventType* EventTypes::intern(const furrow_description& description) noexcept {
    Vector<char> entry = encode_description(description);
    if (entry.empty()) return nullptr;
    const uint64_t checksum = shm::Blob(text_of(entry)).header().checksum;
    if (EventType* const* known = by_checksum_.find(checksum)) {
        (*known)->is_loaded = true;
        return *known;
    }

    Vector<furrow_field> leaves;
    for (const furrow_field* field = description.fields; field->name != nullptr; ++field) {
        const furrow_field leaf{nullptr,      field->shape,  field->number_size,
                                field->flags, field->length, nullptr};
        if (field->shape != FURROW_SHAPE_STRUCTURE && !leaves.push(leaf)) return nullptr;
    }
    auto* type =
        create<EventType>(furrow_route{&idle_plan->shortcut, os::offset_from_thread_pointer(os::rseq_area())},
                          nullptr, std::move(leaves));
    if (type == nullptr || !types_.push(type)) {
        destroy(type);
        return nullptr;
    }
    type->entry = std::move(entry);
    type->number = static_cast<uint32_t>(types_.size() - 1);
    by_checksum_.insert(checksum, type);
    return type;
}

EventType* EventTypes::intern_own(const char* name, const furrow_field* fields) noexcept {
    EventType* type =
        intern({sizeof(furrow_description), name, fields, nullptr, nullptr, nullptr, nullptr, nullptr, 0});
    if (type != nullptr) type->is_loaded = false;
    return type;
}

const Plan* EventTypes::replan(EventType& type, Plan draft) noexcept {
    const Plan* former = &type.plan();
    const auto same = [](const Binding& left, const Binding& right) {
        return left.channel == right.channel && left.id == right.id && left.use == right.use &&
               left.target == right.target && left.filters_checksum == right.filters_checksum;
    };
    const bool has_stale_shortcut = former->shortcut.lane_count != 0 && shm::has_cpu_override();
    if (!has_stale_shortcut && std::ranges::equal(draft.bindings, former->bindings, same)) return nullptr;
    bool is_filtered = false;
    const uint64_t serial = plans_published.load(std::memory_order_relaxed) + 1;
    for (Binding& binding : draft.bindings) {
        const Binding* earlier = std::ranges::find(former->bindings, binding.channel, &Binding::channel);
        const bool is_new = earlier == former->bindings.end();
        is_filtered = is_filtered || binding.filters != nullptr;
        binding.takes_serialized = binding.filters == nullptr || (!is_new && earlier->takes_serialized);
        binding.since = is_new || binding.use == Use::retain ? serial : earlier->since;
    }
    add_quick_ways(draft);
    // Without memory the event is off: the former plan may lead to a session that is about to go.
    const Plan* plan = draft.bindings.empty() ? nullptr : create<Plan>(std::move(draft));
    if (type.inline_prefilter != nullptr) InlinePrefilter::withdraw(*type.inline_prefilter);
    // Release: writers get the plan's content, and the channels that it names.
    __atomic_store_n(&type.route.shortcut, plan != nullptr ? &plan->shortcut : &idle_plan->shortcut,
                     __ATOMIC_RELEASE);
    // Probes read past a string's end within its block of 16 bytes. Valgrind may object, so there the library
    // does their work.
    type.state.store(plan == nullptr                         ? FURROW_STATE_OFF
                     : os::is_under_valgrind()               ? FURROW_STATE_FILTERED
                     : !is_filtered                          ? FURROW_STATE_PLAIN
                     : publish_inline_prefilter(type, *plan) ? FURROW_STATE_PREFILTERED
                                                             : FURROW_STATE_FILTERED,
                     std::memory_order_relaxed);
    plans_published.store(serial, std::memory_order_relaxed);
    return former == &*idle_plan ? nullptr : former;
}

}  // namespace furrow::runtime
