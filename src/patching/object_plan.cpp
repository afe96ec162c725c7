// A call ends at a `ret`, which after a tail call is in another function. So each region that a traced one
// jumps to gets hooks at its returns too. Where the target is not known or takes no hooks, the jump gets one,
// and so do the places that the function's callers return to.

#include "patching/object_plan.hpp"

#include <algorithm>
#include <utility>

namespace furrow::patching {
namespace {

constexpr std::string_view lack_of_room = "its instructions leave no room for a jump";

/// The word through which a stub of the procedure linkage table jumps; 0 if that is no such stub.
uint64_t slot_of_stub(const CodeImage& image, uint64_t address) {
    std::optional<Instruction> first = decode(image.bytes_at(address), address);
    if (first && first->marks_target) first = decode(image.bytes_at(first->end()), first->end());
    const bool is_stub = first && first->flow == Instruction::indirect_jump && first->distance_offset != 0;
    // A function that is nothing but such a jump may have a hook of its own.
    return is_stub && (image.imports.contains(first->target) || image.region_at(address) == nullptr ||
                       image.region_at(address)->start != address)
               ? first->target
               : 0;
}

class ObjectPlanner {
public:
    ObjectPlanner(const CodeImage& image, const References& references, const Wishes& wishes)
        : image_(image), references_(references), wishes_(wishes) {}

    ObjectPlan plan() && {
        plan_.marks = wishes_.marks;
        for (const Wishes::Point& point : wishes_.points) {
            const Range* range = image_.region_at(point.hook.address);
            if (range == nullptr) {
                plan_.omissions.push_back({point.name, "its end is not known"});
                continue;
            }
            regions_[range].points.push_back(&point);
            point.hook.kind == Kind::entry ? want_exits(range) : void(pending_.insert(range));
        }
        for (const uint64_t address : wishes_.jumped_to) want_exits(image_.region_at(address));
        plan_pending();
        hook_callers();
        borrow_padding();
        for (auto& [range, region] : regions_) collect(*range, region);
        for (const uint64_t address : wishes_.jumped_to) {
            if (is_covered(image_.region_at(address))) plan_.marks[address] |= shm::hooks::covered;
        }
        return std::move(plan_);
    }

private:
    struct Region {
        std::vector<const Wishes::Point*> points;
        bool wants_exits = false;
        /// Why it has no hooks at its exits, or none at all.
        std::string_view obstacle;
        /// The regions that rely on its exits.
        std::set<const Range*> jumpers;
        /// Calls that get here may leave by a jump that has a hook.
        bool may_jump_away = false;
        bool is_instrumented = false;
        /// The calls in it whose return needs a hook.
        std::set<uint64_t> calls;
        /// That of its neighbours, if it needs that.
        std::vector<Range> padding;
        std::optional<RegionPatch> patch;
    };

    void want_exits(const Range* range) {
        if (range != nullptr && !std::exchange(regions_[range].wants_exits, true)) pending_.insert(range);
    }

    bool is_covered(const Range* range) const {
        const auto found = regions_.find(range);
        return found != regions_.end() && found->second.wants_exits && found->second.obstacle.empty();
    }

    /// Whether the hooks at that address will end the calls of `from`, as far as is known yet.
    bool follow(const Range* from, uint64_t target) {
        const Range* range = image_.region_at(target);
        if (range == nullptr) return false;
        want_exits(range);
        regions_[range].jumpers.insert(from);
        return is_covered(range);
    }

    void note_import(uint64_t slot) {
        if (const auto found = image_.imports.find(slot); found != image_.imports.end())
            plan_.imports.emplace(found->second, image_.word_at(slot));
    }

    bool is_switch(const RegionCode& code, size_t index, const std::optional<Operand>& operand) const {
        if (!operand) return false;
        if (operand->place == Operand::in_register) return index != 0 && code.steps()[index - 1].is_addition;
        return operand->base == Operand::no_register && operand->index != Operand::no_register &&
               code.region().contains(image_.word_at(static_cast<uint64_t>(operand->number)));
    }

    static Hook hook_for_jump(const Instruction& jump, Range region, const std::optional<Operand>& target) {
        return {.address = jump.address,
                .kind = Kind::tail_jump,
                .function = region.start,
                .function_size = region.size(),
                .arguments = target ? std::make_shared<Capture>(Capture{"", {{"", *target}}}) : nullptr};
    }

    /// Adds the hook that one instruction needs, if any. Returns false if calls could leave there unseen.
    bool add_exit(const Range* range, const RegionCode& code, size_t index, std::vector<Hook>& hooks) {
        const Instruction& step = code.steps()[index];
        if (step.flow == Instruction::ret) hooks.push_back({.address = step.address, .kind = Kind::exit});
        if (step.flow == Instruction::indirect_jump && image_.may_be_frameless(step.address)) {
            const std::optional<Operand> operand =
                operand_of_jump(image_.bytes_at(step.address), step.address);
            if (!is_switch(code, index, operand)) hooks.push_back(hook_for_jump(step, *range, operand));
            note_import(step.target);
        }
        if (step.flow == Instruction::plain && step.distance_offset != 0) {
            for (const uint64_t target : references_.table_at(step.target)) {
                if (!range->contains(target)) follow(range, target);
            }
        }
        if (step.goes_on() && !step.is_resumed && step.end() == code.extent().end) follow(range, step.end());
        if (!step.is_direct_jump() || code.extent().contains(step.target)) return true;
        const uint64_t slot = slot_of_stub(image_, step.target);
        if (slot == 0 && follow(range, step.target)) return true;
        note_import(slot);
        hooks.push_back(hook_for_jump(step, *range,
                                      Operand{.number = static_cast<int64_t>(slot != 0 ? slot : step.target),
                                              .place = slot != 0 ? Operand::in_memory : Operand::constant,
                                              .is_linked_address = true}));
        return image_.may_be_frameless(step.address);
    }

    bool calls_instrumentation(const RegionCode& code) const {
        return std::ranges::any_of(code.steps(), [&](const Instruction& step) {
            if (!step.is_call()) return false;
            const auto found = image_.imports.find(
                step.flow == Instruction::call ? slot_of_stub(image_, step.target) : step.target);
            return found != image_.imports.end() && found->second == "__cyg_profile_func_enter";
        });
    }

    std::vector<Hook> hooks_of_points(const Region& region, const RegionCode& code) const {
        std::vector<Hook> hooks;
        for (const Wishes::Point* point : region.points) {
            if (point->hook.kind == Kind::entry && (!region.obstacle.empty() || region.is_instrumented))
                continue;
            Hook& hook = hooks.emplace_back(point->hook);
            const size_t index = code.index_of(hook.address);
            if (hook.is_at_start() && index != RegionCode::none && code.steps()[index].marks_target)
                hook.address = code.steps()[index].end();
        }
        return hooks;
    }

    void plan_one(const Range* range, Region& region) {
        const RegionCode code(image_, references_, *range);
        region.is_instrumented = wishes_.spares_instrumented && calls_instrumentation(code);
        if (region.obstacle.empty()) region.obstacle = code.obstacle();
        std::vector<Hook> hooks = hooks_of_points(region, code);
        for (size_t index = 0; is_covered(range) && index < code.steps().size(); ++index) {
            if (code.steps()[index].is_reachable && !add_exit(range, code, index, hooks))
                region.obstacle = "it goes on in code that cannot be patched";
        }
        region.may_jump_away = std::ranges::count(hooks, Kind::tail_jump, &Hook::kind) != 0;
        region.patch.reset();
        if (region.obstacle.empty()) region.patch = plan_with_returns(code, region, hooks);
        if (region.patch) return;
        if (region.obstacle.empty()) region.obstacle = lack_of_room;
        region.patch = plan_with_returns(code, region, hooks_of_points(region, code));
        pending_.merge(std::exchange(region.jumpers, {}));
    }

    /// The hooks after calls are left out if they do not fit.
    std::optional<RegionPatch> plan_with_returns(const RegionCode& code, const Region& region,
                                                 const std::vector<Hook>& needed) const {
        std::vector<Hook> hooks = needed;
        for (const uint64_t call : region.calls) {
            const size_t index = code.index_of(call);
            if (index == RegionCode::none || code.steps()[index].flow != Instruction::call ||
                index + 1 == code.steps().size())
                continue;
            const RegionCode::Step& next = code.steps()[index + 1];
            if (next.is_reachable && !next.is_fixed)
                hooks.push_back({.address = next.address, .kind = Kind::returned});
        }
        const bool has_more = hooks.size() > needed.size();
        std::optional<RegionPatch> patch = plan_region(image_, code, std::move(hooks), region.padding);
        return patch || !has_more ? std::move(patch) : plan_region(image_, code, needed, region.padding);
    }

    void plan_pending() {
        while (!pending_.empty()) {
            const Range* range = pending_.extract(pending_.begin()).value();
            plan_one(range, regions_[range]);
        }
    }

    void hook_callers() {
        std::set<const Range*> leaky;
        std::vector<const Range*> pending;
        for (const auto& [range, region] : regions_) {
            if (region.may_jump_away && is_covered(range)) pending.push_back(range);
        }
        while (!pending.empty()) {
            const Range* range = pending.back();
            pending.pop_back();
            if (leaky.insert(range).second)
                std::ranges::copy(regions_[range].jumpers, std::back_inserter(pending));
        }
        for (const Wishes::Point& point : wishes_.points) {
            const uint64_t function = point.hook.address;
            if (point.hook.kind != Kind::entry || !leaky.contains(image_.region_at(function))) continue;
            for (const Reference& reference : references_.into({function, function + 1})) {
                const Range* caller =
                    reference.kind == Reference::call ? image_.region_at(reference.source) : nullptr;
                if (caller == nullptr) continue;
                regions_[caller].calls.insert(reference.source);
                pending_.insert(caller);
            }
        }
        plan_pending();
    }

    /// The padding that no patch has taken, in the regions that a short jump reaches from `own`.
    std::vector<Range> padding_near(const Range* own, const std::set<uint64_t>& taken) const {
        constexpr uint64_t reach = 192;
        std::vector<Range> padding;
        auto neighbour = std::ranges::upper_bound(image_.regions, own->start - std::min(own->start, reach),
                                                  {}, &Range::end);
        for (; neighbour != image_.regions.end() && neighbour->start < own->end + reach; ++neighbour) {
            const RegionCode code(image_, references_, *neighbour);
            if (&*neighbour == own || !code.obstacle().empty()) continue;
            for (const RegionCode::Step& step : code.steps()) {
                for (uint64_t address = step.address; step.is_spare() && address < step.end(); ++address) {
                    if (taken.contains(address)) continue;
                    if (padding.empty() || padding.back().end != address)
                        padding.push_back({address, address});
                    ++padding.back().end;
                }
            }
        }
        return padding;
    }

    /// Last, since a region has the first right to its own padding.
    void borrow_padding() {
        const auto lacks_room = [](const auto& each) {
            return each.second.obstacle == lack_of_room && !each.second.points.empty();
        };
        if (std::ranges::none_of(regions_, lacks_room)) return;
        std::set<uint64_t> taken;
        const auto take = [&](const Region& region) {
            for (const RegionPatch::Door& door :
                 region.patch ? std::span(region.patch->doors) : std::span<const RegionPatch::Door>()) {
                for (const Range jump : {door.own_jump(), door.jump_on_island()}) {
                    for (uint64_t address = jump.start; address < jump.end; ++address) taken.insert(address);
                }
            }
        };
        for (const auto& [range, region] : regions_) take(region);
        // Another one's island may lie in its own padding by now.
        std::optional<uint64_t> lent_until;
        for (auto& each : regions_) {
            auto& [range, region] = each;
            if (!lacks_room(each) || range->start < lent_until) continue;
            region.padding = padding_near(range, taken);
            region.obstacle = {};
            plan_one(range, region);
            take(region);
            if (region.patch) lent_until = region.patch->start + region.patch->bytes.size();
        }
    }

    void collect(const Range& range, Region& region) {
        if (is_covered(&range)) plan_.marks[range.start] |= shm::hooks::covered;
        for (const Wishes::Point* point : region.points) {
            if (!region.patch || (point->hook.kind == Kind::entry && !region.obstacle.empty())) {
                plan_.omissions.push_back({point->name, region.obstacle});
            } else if (point->hook.kind == Kind::entry && region.is_instrumented &&
                       (point->hook.arguments || point->hook.result)) {
                plan_.omissions.push_back(
                    {point->name, "it is instrumented, and --functions records it without arguments"});
            } else if (point->semaphore != 0) {
                plan_.semaphores.insert(point->semaphore);
            }
        }
        if (!region.patch || region.patch->hooks.empty()) return;
        for (Hook& hook : region.patch->hooks) {
            hook.marks |= wishes_.common_marks;
            if (hook.kind == Kind::returned) plan_.marks[hook.address] |= shm::hooks::covered;
        }
        plan_.patches.push_back(std::move(*region.patch));
    }

    const CodeImage& image_;
    const References& references_;
    const Wishes& wishes_;
    /// The keys point into one vector, so they are in the order of the addresses.
    std::map<const Range*, Region> regions_;
    std::set<const Range*> pending_;
    ObjectPlan plan_;
};

}  // namespace

ObjectPlan plan_object(const CodeImage& image, const References& references, const Wishes& wishes) {
    return ObjectPlanner(image, references, wishes).plan();
}

}  // namespace furrow::patching
