#include "injection/changes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "injection/running_calls.hpp"
#include "os/clock.hpp"
#include "os/step.hpp"
#include "remote/stopped_threads.hpp"

namespace furrow::injection {
namespace {

using shm::hooks::Change;
using Bytes = uint8_t[Change::longest];

/// More than furrow_hook() has.
constexpr uint64_t hook_size = 512;

bool has_bytes(std::string_view memory, const Change& change, const Bytes& bytes) {
    return memory.starts_with(
        {reinterpret_cast<const char*>(bytes), std::min<size_t>(change.size, sizeof bytes)});
}

/// Makes, in their order, those that find the bytes `from` in place. Neighbours on one page of code take one
/// write, which the death of this process cannot cut in two.
void write_changes(const remote::Process& process, std::span<const Change> changes, Bytes Change::*from,
                   Bytes Change::*to) {
    while (!changes.empty()) {
        const Change& first = changes.front();
        uint64_t start = first.address;
        uint64_t end = start + first.size;
        size_t count = 1;
        for (; first.is_code && count < changes.size() && changes[count].is_code &&
               changes[count].address / patching::page_size == first.address / patching::page_size;
             ++count) {
            start = std::min(start, changes[count].address);
            end = std::max(end, changes[count].address + changes[count].size);
        }
        const std::string former = process.read_bytes(start, end - start);
        std::string bytes = former;
        for (const Change& change : changes.first(former.size() == end - start ? count : 0)) {
            if (has_bytes(std::string_view(former).substr(change.address - start), change, change.*from))
                std::memcpy(&bytes[change.address - start], change.*to,
                            std::min<size_t>(change.size, Change::longest));
        }
        if (bytes != former) process.write(start, bytes);
        FURROW_STEP("injection.page_written");
        changes = changes.subspan(count);
    }
}

struct Work {
    std::vector<Change> changes;
    std::map<uint64_t, uint64_t> copies;
};

/// Leaves out the regions that are not as in their files.
Work choose_changes(const remote::Process& process, const Preparation& preparation,
                    patching::Findings& findings) {
    Work work;
    for (const auto& [path, plan, placement, area] : preparation.areas) {
        for (size_t index = 0; index < area.changes.size(); ++index) {
            if (index < plan->patches.size()) {
                const patching::RegionPatch& patch = plan->patches[index];
                const uint64_t start = placement.bias + patch.start;
                if (process.read_bytes(start, patch.bytes.size()) != patch.bytes) {
                    findings.note_omission(path, {fmt::format("the code at {:#x}", patch.start),
                                                  "a debugger or another tool has changed it"});
                    continue;
                }
                work.copies.insert(area.copies.lower_bound(start),
                                   area.copies.lower_bound(start + patch.bytes.size()));
            }
            work.changes.insert(work.changes.end(), area.changes[index].begin(), area.changes[index].end());
        }
    }
    return work;
}

/// The areas of earlier recordings for the same code. They lead back to instructions that may now be
/// overwritten.
std::vector<patching::Range> outdated_areas(const remote::Process& process, const Preparation& preparation) {
    const shm::hooks::Guest guest = read_guest(process, preparation.guest);
    std::vector<patching::Range> ranges;
    for (const KnownArea& known : read_areas(process, guest)) {
        if (!known.is_active && std::ranges::any_of(preparation.areas, [&](const PreparedArea& each) {
                return each.placement.object.contains(known.header.object_start);
            }))
            ranges.push_back({known.address, known.address + known.header.size});
    }
    if (!ranges.empty()) ranges.push_back({guest.hook, guest.hook + hook_size});
    return ranges;
}

}  // namespace

void change_idle_code(const remote::Process& process, const Preparation& preparation,
                      patching::Findings& findings) {
    write_changes(process, choose_changes(process, preparation, findings).changes, &Change::before,
                  &Change::after);
}

void change_running_code(const remote::Process& process, const Preparation& preparation,
                         patching::Findings& findings) {
    const std::vector<patching::Range> outdated = outdated_areas(process, preparation);
    const auto is_outdated = [&](uint64_t address) {
        return std::ranges::any_of(outdated, [&](patching::Range range) { return range.contains(address); });
    };
    const uint64_t deadline = os::monotonic_now() + 2 * os::second;
    for (bool is_done = preparation.areas.empty(); !is_done;) {
        remote::as_tracer([&] {
            remote::StoppedThreads threads(process);
            for (const remote::Tracee& thread : threads.threads()) {
                if (!outdated.empty() &&
                    std::ranges::any_of(threads.stacks().addresses(thread.registers()), is_outdated))
                    return;
            }
            note_running_calls(process, preparation, threads);
            const Work work = choose_changes(process, preparation, findings);
            threads.redirect(work.copies);
            FURROW_STEP("injection.threads_moved");
            write_changes(process, work.changes, &Change::before, &Change::after);
            is_done = true;
        });
        if (!is_done && os::monotonic_now() > deadline)
            throw Error("a thread is still in the patches of an earlier recording");
        if (!is_done) os::sleep_for(10 * os::millisecond);
    }
}

void restore_code(const remote::Process& process, uint64_t guest) {
    const auto active_areas = [&] {
        std::vector<KnownArea> areas = read_areas(process, read_guest(process, guest));
        std::erase_if(areas, [](const KnownArea& area) { return !area.is_active; });
        return areas;
    };
    if (active_areas().empty()) return;
    remote::as_tracer([&] {
        remote::StoppedThreads threads(process);
        const std::vector<KnownArea> areas = active_areas();
        std::vector<Change> changes;
        std::map<uint64_t, uint64_t> from_islands;
        for (const KnownArea& area : areas)
            std::ranges::copy(read_table<Change>(process, area.header.changes), std::back_inserter(changes));
        for (const Change& change : changes) {
            if (change.destination != 0 &&
                has_bytes(process.read_bytes(change.address, change.size), change, change.after))
                from_islands[change.address] = change.destination;
        }
        threads.redirect(from_islands);
        FURROW_STEP("injection.islands_left");
        std::ranges::reverse(changes);
        write_changes(process, changes, &Change::after, &Change::before);
        FURROW_STEP("injection.code_restored");
        for (const KnownArea& area : areas)
            process.write(area.entry + offsetof(shm::hooks::AreaEntry, is_active), os::bytes_of(uint64_t{0}));
    });
}

}  // namespace furrow::injection
