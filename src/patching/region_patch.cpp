#include "patching/region_patch.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace furrow::patching {
namespace {

using Step = RegionCode::Step;
using Door = RegionPatch::Door;

uint64_t page_of(uint64_t address) { return address / page_size; }

/// Moves more and more instructions, until each door has room. It never takes a move back, so it ends.
class Planner {
public:
    Planner(const CodeImage& image, const RegionCode& code)
        : image_(image), code_(code), steps_(code.steps()) {}

    bool move_for(const Hook& hook) {
        const size_t index = code_.index_of(hook.address);
        if (index == RegionCode::none || !can_move(index, true)) return false;
        moved_.insert(index);
        for (const uint64_t start : {hook.address, hook.function}) {
            const size_t first = hook.is_at_start() ? code_.index_of(start) : RegionCode::none;
            if (first != RegionCode::none) move_sources(first);
        }
        return true;
    }

    std::optional<std::vector<Door>> find_doors(const std::vector<Range>& padding) {
        for (std::vector<Door> doors;; doors.clear()) {
            while (widen_all()) continue;
            const size_t count = moved_.size();
            std::vector<Range> spare = spare_ranges();
            spare.insert(spare.end(), padding.begin(), padding.end());
            for (const size_t index : std::vector(moved_.begin(), moved_.end())) {
                if (!is_door(index)) continue;
                Door& door = doors.emplace_back(Door{steps_[index].address});
                const uint64_t room = room_at(index);
                if (room >= long_jump_size || (room >= short_jump_size && take_island(door, spare))) continue;
                // A call is moved last, since it becomes a push and a jump, whose return the processor
                // misses.
                const auto make_room = [&](bool with_calls) {
                    return dissolve(index, with_calls) ||
                           (room >= short_jump_size && evict(door, with_calls));
                };
                if (!make_room(false) && !make_room(true) && moved_.size() == count) return std::nullopt;
            }
            if (moved_.size() == count) return in_safe_order(std::move(doors));
        }
    }

    std::vector<Instruction> moved() const {
        std::vector<Instruction> instructions;
        instructions.reserve(moved_.size());
        for (const size_t index : moved_) instructions.push_back(steps_[index]);
        return instructions;
    }

private:
    bool is_moved(size_t index) const { return moved_.contains(index); }

    bool can_move(size_t index, bool with_calls) const {
        return index < steps_.size() && steps_[index].is_reachable && !steps_[index].is_fixed &&
               (with_calls || !steps_[index].is_call() || is_moved(index));
    }

    bool is_jumped_to(size_t index) const {
        return steps_[index].is_pinned ||
               !std::ranges::all_of(steps_[index].sources, [&](size_t source) { return is_moved(source); });
    }

    bool is_door(size_t index) const {
        return is_moved(index) &&
               (is_jumped_to(index) || (code_.is_fallen_into(index) && !is_moved(index - 1)));
    }

    bool is_free(size_t index) const {
        return steps_[index].is_spare() || (is_moved(index) && !is_door(index));
    }

    /// The first instruction after that one whose bytes are needed.
    size_t end_of_room(size_t index) const {
        for (++index; index < steps_.size() && is_free(index);) ++index;
        return index;
    }

    /// A jump lies within one page, so that one write makes all of it or none.
    uint64_t room_at(size_t index) const {
        const uint64_t address = steps_[index].address;
        return std::min(steps_[end_of_room(index) - 1].end() - address, page_size - address % page_size);
    }

    bool is_cut_by_page(size_t index) const {
        return page_size - steps_[index].address % page_size < long_jump_size;
    }

    void move_sources(size_t index) {
        for (const size_t source : steps_[index].sources) {
            if (can_move(source, false)) moved_.insert(source);
        }
    }

    /// Adds the neighbours that give a door more room without making another one.
    bool widen_all() {
        const size_t count = moved_.size();
        for (const size_t index : std::vector(moved_.begin(), moved_.end())) {
            while (is_door(index) && room_at(index) < long_jump_size) {
                const size_t next = end_of_room(index);
                if (!is_cut_by_page(index) && can_move(next, false) && !is_moved(next) &&
                    !is_jumped_to(next)) {
                    moved_.insert(next);
                } else if (!is_jumped_to(index) && can_move(index - 1, false)) {
                    moved_.insert(index - 1);
                } else {
                    break;
                }
            }
        }
        return moved_.size() != count;
    }

    /// Moves an instruction and all that leads to it, so that it needs no door.
    bool close_off(size_t index, bool with_calls) {
        if (!can_move(index, with_calls) || steps_[index].is_pinned ||
            (code_.is_fallen_into(index) && !can_move(index - 1, false)) ||
            !std::ranges::all_of(steps_[index].sources,
                                 [&](size_t source) { return can_move(source, false); }))
            return false;
        const size_t count = moved_.size();
        moved_.insert(index);
        if (code_.is_fallen_into(index)) moved_.insert(index - 1);
        move_sources(index);
        return moved_.size() != count;
    }

    bool dissolve(size_t index, bool with_calls) {
        return close_off(index, with_calls) ||
               (!is_cut_by_page(index) && close_off(end_of_room(index), with_calls));
    }

    std::vector<Range> spare_ranges() const {
        std::vector<Range> spare;
        for (size_t index = 0; index < steps_.size();) {
            const bool has_jump = is_door(index);
            if (!has_jump && !is_free(index)) {
                ++index;
                continue;
            }
            const uint64_t start = steps_[index].address + (has_jump ? long_jump_size : 0);
            index = end_of_room(index);
            if (start < steps_[index - 1].end()) spare.push_back({start, steps_[index - 1].end()});
        }
        return spare;
    }

    static Range reach_of(const Door& door) {
        const uint64_t from = door.address + short_jump_size;
        const uint64_t page = page_of(door.address) * page_size;
        return {std::max(from - std::min<uint64_t>(from, 128), page),
                std::min(from + 128, page + page_size - long_jump_size + 1)};
    }

    /// A signal may come while a thread is on the island. Its handler must then unwind as from the door, or
    /// not at all.
    bool suits(const Door& door, uint64_t island) const {
        if (!reach_of(door).contains(island)) return false;
        const std::optional<unwinding::FrameRule> rule = image_.rule_at(island);
        return !rule || rule == image_.rule_at(door.address);
    }

    bool take_island(Door& door, std::vector<Range>& spare) const {
        const Range reach = reach_of(door);
        for (Range& range : spare) {
            for (uint64_t island = std::max(range.start, reach.start);
                 island < reach.end && island + long_jump_size <= range.end; ++island) {
                if (!suits(door, island)) continue;
                door.island = island;
                spare.push_back({island + long_jump_size, std::exchange(range.end, island)});
                return true;
            }
        }
        return false;
    }

    /// Moves instructions nearby that are long enough for a door of their own and an island.
    bool evict(const Door& door, bool with_calls) {
        constexpr uint64_t longest_run = 32;
        const Range reach = reach_of(door);
        const auto nearest = std::ranges::lower_bound(
            steps_, reach.start - std::min(reach.start, longest_run), {}, &Step::address);
        for (auto first = static_cast<size_t>(nearest - steps_.begin());
             first < steps_.size() && steps_[first].address < reach.end; ++first) {
            const uint64_t start = steps_[first].address;
            for (size_t last = first;
                 can_move(last, with_calls) && steps_[last].address < start + longest_run &&
                 (last == first || !is_jumped_to(last));
                 ++last) {
                const uint64_t island = steps_[last].end() - long_jump_size;
                if (is_moved(last) || island < start + long_jump_size || !suits(door, island)) continue;
                while (first <= last) moved_.insert(first++);
                return true;
            }
        }
        return false;
    }

    /// Whether no thread can get to an instruction that the doors have overwritten in part.
    bool works_with(std::span<const Door> written) const {
        std::vector<Range> jumps;
        std::set<size_t> seen;
        for (const Door& door : written) {
            jumps.insert(jumps.end(), {door.own_jump(), door.jump_on_island()});
            seen.insert(code_.index_of(door.address));
        }
        std::vector<size_t> pending;
        std::ranges::copy_if(moved_, std::back_inserter(pending),
                             [&](size_t index) { return is_door(index); });
        while (!pending.empty()) {
            const size_t index = pending.back();
            pending.pop_back();
            if (!is_moved(index) || !seen.insert(index).second) continue;
            const Step& step = steps_[index];
            if (std::ranges::any_of(
                    jumps, [&](Range jump) { return jump.start < step.end() && step.address < jump.end; }))
                return false;
            if (step.goes_on()) pending.push_back(index + 1);
            if (step.is_direct_jump()) pending.push_back(code_.index_of(step.target));
        }
        return true;
    }

    std::optional<std::vector<Door>> in_safe_order(std::vector<Door> doors) const {
        for (int attempt = 0; attempt < 2; ++attempt, std::ranges::reverse(doors)) {
            bool works = true;
            for (size_t count = 1; works && count <= doors.size(); ++count) {
                if (count == doors.size() ||
                    page_of(doors[count].address) != page_of(doors[count - 1].address))
                    works = works_with(std::span(doors).first(count));
            }
            if (works) return doors;
        }
        return std::nullopt;
    }

    const CodeImage& image_;
    const RegionCode& code_;
    const std::vector<Step>& steps_;
    std::set<size_t> moved_;
};

}  // namespace

std::optional<RegionPatch> plan_region(const CodeImage& image, const RegionCode& code,
                                       std::vector<Hook> hooks, const std::vector<Range>& padding) {
    Planner planner(image, code);
    if (!code.obstacle().empty() ||
        !std::ranges::all_of(hooks, [&](const Hook& hook) { return planner.move_for(hook); }))
        return std::nullopt;
    std::optional<std::vector<Door>> doors = planner.find_doors(padding);
    if (!doors) return std::nullopt;
    // At one instruction, a call begins first, and those that it ends come last.
    std::ranges::stable_sort(hooks, {}, [](const Hook& hook) {
        return std::tuple(hook.address, !hook.is_at_start(),
                          hook.kind == Kind::exit || hook.kind == Kind::tail_jump);
    });
    Range extent = code.extent();
    for (const Door& door : *doors) {
        if (door.island != 0)
            extent = {std::min(extent.start, door.island), std::max(extent.end, door.jump_on_island().end)};
    }
    return RegionPatch{extent.start, std::string(image.bytes_at(extent.start).substr(0, extent.size())),
                       planner.moved(), std::move(hooks), std::move(*doors)};
}

}  // namespace furrow::patching
