#include "analysis/trackers/leak_checks.hpp"

namespace furrow::analysis {

void LeakChecks::take(const Process& process, const ctf::Event& event, const Binding& binding, int64_t time) {
    LeakCheck& check = element(checks_, process.number);
    const uint64_t kind = binding.kind.read(event);
    if (binding.role == Role::leak_check_start) {
        check = {time, {}, std::nullopt};
    } else if (binding.role == Role::leak_check_end) {
        check.outcome = {shm::CheckObstacle(std::min<uint64_t>(kind, UINT8_MAX)), binding.count.read(event),
                         binding.value.read(event)};
    } else if (kind <= uint64_t(shm::Verdict::possibly_lost)) {
        check.findings[binding.address.read(event)] = {shm::Verdict(kind), binding.owner.read(event)};
    }
}

const LeakCheck& LeakChecks::of(const Process& process) const {
    static const LeakCheck none;
    return process.number < checks_.size() ? checks_[process.number] : none;
}

}  // namespace furrow::analysis
