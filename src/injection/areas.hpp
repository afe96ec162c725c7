#pragma once

#include <functional>

#include "patching/area.hpp"
#include "patching/plan_cache.hpp"
#include "remote/process.hpp"

namespace furrow::injection {

/// The process takes no more commands.
class LostProcess : public Error {
public:
    using Error::Error;
};

/// Has the process carry out a command, and returns its answer. Throws LostProcess.
using RunCommand = std::function<uint64_t(const shm::hooks::Command&)>;

/// An area that the process has, but that no code leads to yet.
struct PreparedArea {
    std::string path;
    const patching::ObjectPlan* plan;
    patching::Placement placement;
    patching::Area area;
};

struct Preparation {
    /// Of the Guest.
    uint64_t guest = 0;
    bool has_new_objects = false;
    /// No thread can be in the code that is to be changed.
    bool is_idle = false;
    std::vector<PreparedArea> areas = {};
};

struct KnownArea {
    /// Of its AreaEntry.
    uint64_t entry;
    uint64_t address;
    bool is_active;
    shm::hooks::AreaHeader header;
};

/// The process may have written anything, so a size past `limit` is an Error.
template <typename Item>
std::vector<Item> read_table(const remote::Process& process, shm::hooks::Table table,
                             uint64_t limit = 1U << 24U) {
    if (table.count > limit) throw Error("the process has overwritten Furrow's tables");
    std::vector<Item> items(table.count);
    process.read_into(table.address, items.data(), items.size() * sizeof(Item));
    return items;
}

/// Throws an Error if it is of another release.
shm::hooks::Guest read_guest(const remote::Process& process, uint64_t address);
std::vector<KnownArea> read_areas(const remote::Process& process, const shm::hooks::Guest& guest);

/// Null, with a note among the cache's findings, if it cannot be read. Also null for memory that is of no
/// file.
patching::PlanCache::Entry* find_file(const remote::Process& process, const remote::Mapping& first,
                                      patching::PlanCache& plans);

void set_limits(const patching::Selection& selection, const RunCommand& run);

/// Gives the process an area for each executable or library that it has not shown to this recorder before.
Preparation prepare_areas(const remote::Process& process, const RunCommand& run, patching::PlanCache& plans);

}  // namespace furrow::injection
