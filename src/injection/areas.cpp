#include "injection/areas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/step.hpp"
#include "shm/blob.hpp"

namespace furrow::injection {
namespace {

namespace hooks = shm::hooks;
using patching::Range;

/// Where `size` bytes are free within reach of a jump from all of the object; 0 if nowhere. The room that the
/// heap and the stack grow into comes last, and then at its far end.
uint64_t find_room(const std::vector<remote::Mapping>& mappings, Range object, uint64_t size) {
    constexpr uint64_t reach = (2ULL << 30U) - (1U << 20U);
    constexpr uint64_t lowest_address = 1U << 20U;
    constexpr uint64_t highest_address = (1ULL << 47U) - patching::page_size;
    const Range near{std::max(object.end - std::min(object.end, reach), lowest_address),
                     std::min(object.start + reach, highest_address)};
    std::tuple<bool, uint64_t, uint64_t> best{true, UINT64_MAX, 0};
    const remote::Mapping* lower = nullptr;
    for (const remote::Mapping& upper : mappings) {
        const uint64_t start =
            (std::max(lower != nullptr ? lower->end : 0, near.start) + patching::page_size - 1) &
            -patching::page_size;
        const uint64_t end = std::min(upper.start, near.end) & -patching::page_size;
        const bool is_below_stack = upper.path == "[stack]";
        // A heap that is still empty has no mapping, and starts somewhere above the executable.
        const bool is_above_heap =
            lower != nullptr && (lower->path == "[heap]" || (start >= object.end && upper.start > near.end));
        lower = &upper;
        if (end < start || end - start < size) continue;
        const uint64_t address = is_below_stack ? start : end - size;
        best = std::min(best,
                        {is_below_stack || is_above_heap,
                         address < object.start ? object.start - address : address - object.start, address});
    }
    return std::get<2>(best);
}

void check(uint64_t answer, const char* action) {
    if (answer != 0) throw SystemError(action, static_cast<int>(answer));
}

/// Other threads may take the room first.
uint64_t map_near(const remote::Process& process, const RunCommand& run, Range object,
                  const patching::Area& area) {
    for (int attempts = 100;; --attempts) {
        const uint64_t address = find_room(process.mappings(), object, area.bytes.size());
        if (address == 0) throw Error("no memory is free within 2 GiB of it");
        const uint64_t answer = run(
            {hooks::Command::map_area, {address, area.header.size, area.bytes.size() - area.header.size}});
        if (answer == EEXIST && attempts > 0) continue;
        check(answer, "the process cannot map executable memory");
        return address;
    }
}

PreparedArea prepare_area(const remote::Process& process, const RunCommand& run,
                          const patching::PlanCache::Planned& planned, patching::Placement placement,
                          std::span<const KnownArea> known) {
    // Areas are never unmapped, so one that would do the same is used again.
    placement.address = placement.object.start;
    patching::Area area = build_area(*planned.plan, planned.marks, placement);
    const uint64_t key = shm::checksum(area.bytes);
    const auto same = std::ranges::find(known, key, [](const KnownArea& each) { return each.header.key; });
    placement.address = same != known.end() ? same->address : map_near(process, run, placement.object, area);
    area = build_area(*planned.plan, planned.marks, placement);
    if (same == known.end()) {
        std::memcpy(&area.bytes[offsetof(hooks::AreaHeader, key)], &key, sizeof key);
        process.write(placement.address, area.bytes);
    }
    area.bytes = {};
    FURROW_STEP("injection.area_written");
    check(run({hooks::Command::activate_area, {placement.address}}), "the process cannot take more patches");
    return {"", planned.plan, placement, std::move(area)};
}

}  // namespace

hooks::Guest read_guest(const remote::Process& process, uint64_t address) {
    const auto guest = process.read<hooks::Guest>(address);
    if (guest.version != hooks::version)
        throw Error("the process has the libraries of another release of Furrow");
    return guest;
}

std::vector<KnownArea> read_areas(const remote::Process& process, const hooks::Guest& guest) {
    std::vector<KnownArea> areas;
    for (const hooks::AreaEntry& entry : read_table<hooks::AreaEntry>(process, guest.areas, 1U << 16U))
        areas.push_back({guest.areas.address + areas.size() * sizeof entry, entry.address,
                         entry.is_active != 0, process.read<hooks::AreaHeader>(entry.address)});
    return areas;
}

patching::PlanCache::Entry* find_file(const remote::Process& process, const remote::Mapping& first,
                                      patching::PlanCache& plans) {
    if (!first.path.starts_with('/')) return nullptr;
    try {
        patching::PlanCache::Entry& entry = plans.find(first.path, process.place_of(first));
        const std::string_view start = patching::PlanCache::start_of(entry);
        if (process.read_bytes(first.start, start.size()) != start)
            throw Error(first.path + " has changed since it was loaded");
        return &entry;
    } catch (const Error& error) {
        const patching::Selection& selection = plans.selection();
        if (!selection.probes.empty() ||
            std::ranges::any_of(selection.calls, [&](const patching::FunctionPattern& pattern) {
                return pattern.looks_in(first.path, "");
            }))
            plans.findings().note(fmt::format("{}; its calls and probes are not recorded", error.what()));
        return nullptr;
    }
}

void set_limits(const patching::Selection& selection, const RunCommand& run) {
    if (selection.has_calls())
        run({hooks::Command::set_limits,
             {selection.min_duration, selection.max_depth, selection.under.empty() ? 0U : 1U}});
}

Preparation prepare_areas(const remote::Process& process, const RunCommand& run, patching::PlanCache& plans) {
    Preparation preparation{run({hooks::Command::list_objects})};
    const hooks::Guest guest = read_guest(process, preparation.guest);
    std::vector<hooks::LoadedObject> objects =
        read_table<hooks::LoadedObject>(process, guest.objects, 1U << 16U);
    std::erase_if(objects, [](const hooks::LoadedObject& object) { return object.is_new == 0; });
    preparation.has_new_objects = !objects.empty();
    preparation.is_idle = guest.are_new_objects_idle != 0;
    if (objects.empty()) return preparation;

    const std::vector<remote::Mapping> mappings = process.mappings();
    std::vector<patching::PlanCache::Entry*> files;
    std::vector<std::pair<std::string, uint64_t>> paths_and_biases;
    for (const hooks::LoadedObject& object : objects) {
        const remote::Mapping* first = remote::find_mapping(mappings, object.first_segment);
        patching::PlanCache::Entry* file = first != nullptr ? find_file(process, *first, plans) : nullptr;
        if (file == nullptr) continue;
        files.push_back(file);
        paths_and_biases.emplace_back(first->path, object.bias);
    }
    const std::vector<KnownArea> known = read_areas(process, guest);
    const std::vector<patching::PlanCache::Planned> planned = plans.plan(files);
    for (size_t index = 0; index < planned.size(); ++index) {
        const auto& [path, bias] = paths_and_biases[index];
        const Range object{bias + planned[index].extent.start, bias + planned[index].extent.end};
        if (planned[index].plan == nullptr) continue;
        try {
            preparation.areas.push_back(
                prepare_area(process, run, planned[index], {bias, object, guest.hook, 0}, known));
            preparation.areas.back().path = path;
        } catch (const LostProcess&) {
            throw;
        } catch (const Error& error) {
            plans.findings().note(fmt::format("{} is not patched: {}", path, error.what()));
        }
    }
    return preparation;
}

}  // namespace furrow::injection
