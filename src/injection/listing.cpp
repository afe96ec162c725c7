#include <algorithm>

#include "injection/injection.hpp"
#include "patching/matching.hpp"
#include "remote/permission.hpp"

namespace furrow::injection {
namespace {

/// It plans all hooks, since only that shows which have room.
void list_file(patching::ObjectFile& file, const ListingRequest& request, std::vector<Listed>& all) {
    patching::Selection selection;
    if (request.has_functions) selection.calls.emplace_back("*@*", "--call");
    selection.probes.emplace_back("*:*");
    patching::Findings findings;
    announce_searches(selection, findings);
    const patching::Wishes wishes = wishes_for(file, selection, findings);
    std::map<std::pair<bool, std::string>, Listed> by_name;
    const auto entry_of = [&](bool is_probe, const std::string& name) -> Listed& {
        return by_name.try_emplace({!is_probe, name}, Listed{file.path(), is_probe, name, {}, {}})
            .first->second;
    };
    for (const patching::Wishes::Point& point : wishes.points) {
        if (point.hook.kind == patching::Kind::entry) entry_of(false, point.name);
    }
    for (const patching::Probe& probe : probes_of(file)) {
        std::vector<std::string>& types = entry_of(true, probe.name).types = {};
        for (const std::optional<patching::Operand>& operand : operands_of(probe, file))
            types.push_back(operand ? patching::type_name(*operand) : "_");
    }
    if (!wishes.points.empty()) {
        for (const patching::Omission& omission :
             plan_object(file.image(), patching::References(file.image()), wishes).omissions)
            findings.note_omission(file.path(), omission);
    }
    for (const auto& [place, names] : findings.omissions()) {
        for (const std::string& name : names)
            entry_of(by_name.contains({false, name}), name).obstacle = place.second;
    }
    for (auto& [name, listed] : by_name) {
        if (!request.only_skipped || !listed.obstacle.empty()) all.push_back(std::move(listed));
    }
}

remote::Process open_process(pid_t id) {
    try {
        return remote::Process(id);
    } catch (const SystemError& error) {
        throw Error("cannot read process " + std::to_string(id) + ": " +
                    remote::explain_refusal(id, error.number()));
    }
}

}  // namespace

std::vector<Listed> list_traceable(const ListingRequest& request) {
    std::vector<Listed> all;
    for (const std::filesystem::path& path : request.files) {
        patching::ObjectFile file(std::filesystem::weakly_canonical(path), path);
        list_file(file, request, all);
    }
    if (request.process == 0) return all;
    const remote::Process process = open_process(request.process);
    for (const remote::Mapping& first : process.first_mappings_of_code()) {
        patching::ObjectFile file(first.path, process.place_of(first));
        list_file(file, request, all);
    }
    return all;
}

}  // namespace furrow::injection
