#include "patching/plan_cache.hpp"

#include <libelf.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/error.hpp"

namespace furrow::patching {

class PlanCache::Entry {
public:
    Entry(const std::string& path, const std::filesystem::path& place) : file(path, place) {}

    ObjectFile file;
    Wishes wishes;
    std::optional<References> references;
    std::map<std::set<uint64_t>, ObjectPlan> plans;
};

PlanCache::PlanCache(Selection selection) : selection_(std::move(selection)) {
    announce_searches(selection_, findings_);
}

PlanCache::~PlanCache() = default;

PlanCache::Entry& PlanCache::find(const std::string& path, const std::filesystem::path& place) {
    struct stat status {};
    if (stat(place.c_str(), &status) != 0) throw SystemError("cannot read " + path);
    std::unique_ptr<Entry>& known = entries_[{
        path, status.st_dev, status.st_ino, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec}];
    if (!known) {
        auto entry = std::make_unique<Entry>(path, place);
        entry->wishes = wishes_for(entry->file, selection_, findings_);
        known = std::move(entry);
    }
    return *known;
}

std::string_view PlanCache::start_of(const Entry& entry) {
    size_t size = 0;
    const char* bytes = elf_rawfile(entry.file.elf().handle(), &size);
    // The headers and the build id. The dynamic symbols, which the runtime changes, may follow soon.
    constexpr size_t headers = 768;
    return {bytes, std::min(size, headers)};
}

const ObjectPlan* PlanCache::plan_with(Entry& entry, const std::set<uint64_t>& jumped_to) {
    if (entry.wishes.points.empty() && entry.wishes.marks.empty() && jumped_to.empty()) return nullptr;
    if (const auto found = entry.plans.find(jumped_to); found != entry.plans.end()) return &found->second;
    if (!entry.references) entry.references.emplace(entry.file.image());
    entry.wishes.jumped_to = jumped_to;
    const ObjectPlan& plan = entry.plans[jumped_to] =
        plan_object(entry.file.image(), *entry.references, entry.wishes);
    for (const Omission& omission : plan.omissions) findings_.note_omission(entry.file.path(), omission);
    return &plan;
}

std::vector<PlanCache::Planned> PlanCache::plan(std::span<Entry* const> entries) {
    const auto is_covered = [](const ObjectPlan* plan, uint64_t address) {
        return plan != nullptr && plan->marks.contains(address) &&
               (plan->marks.at(address) & shm::hooks::covered) != 0;
    };
    // Whether all that the loader may bind a name to is covered; nothing if it knows no such function.
    std::map<std::string_view, std::optional<bool>> imports;
    for (Entry* entry : entries) {
        const ObjectPlan* own = plan_with(*entry, {});
        if (own == nullptr) continue;
        for (const auto& [name, stub] : own->imports) imports[name];
    }
    std::vector<Planned> planned;
    for (Entry* entry : entries) {
        const ObjectFile& file = entry->file;
        std::set<uint64_t> jumped_to;
        for (const auto& [name, is_safe] : imports) {
            for (const uint64_t address : file.exports_named(name)) {
                if (takes_hooks(entry->file, {address, 0, name}) &&
                    !is_covered(plan_with(*entry, {}), address))
                    jumped_to.insert(address);
            }
        }
        const ObjectPlan* plan = plan_with(*entry, jumped_to);
        for (auto& [name, is_safe] : imports) {
            for (const uint64_t address : file.exports_named(name))
                is_safe = is_safe.value_or(true) && is_covered(plan, address);
        }
        planned.push_back({plan, {}, {file.elf().first_address(), file.elf().end_address()}});
    }
    for (Planned& each : planned) {
        if (each.plan == nullptr) continue;
        each.marks = each.plan->marks;
        for (const auto& [name, stub] : each.plan->imports) {
            if (stub != 0 && imports[name].value_or(false)) each.marks[stub] |= shm::hooks::covered;
        }
    }
    return planned;
}

}  // namespace furrow::patching
