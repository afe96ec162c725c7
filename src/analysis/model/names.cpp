#include "analysis/model/names.hpp"

#include <fmt/core.h>

#include "text/quantity.hpp"

namespace furrow::analysis {
namespace {

std::string with_id(const std::string& name, const std::optional<uint64_t>& id) {
    return id ? fmt::format("{} {}", name, *id) : name;
}

}  // namespace

std::string display_name(const Process& process) {
    return process.label + (!process.pid ? "all processes" : process.name.empty() ? "process" : process.name);
}

std::string display_name(const Thread& thread) {
    if (!thread.tid) return "all threads";
    if (!thread.name.empty()) return thread.name;
    if (thread.tid != thread.process->pid) return "thread";
    return thread.process->name.empty() ? "main thread" : thread.process->name;
}

std::string name_with_id(const Process& process) { return with_id(display_name(process), process.pid); }
std::string name_with_id(const Thread& thread) {
    return thread.process->label + with_id(display_name(thread), thread.tid);
}

std::string name_with_id(const std::vector<const Process*>& processes) {
    return processes.size() == 1 ? name_with_id(*processes[0])
                                 : text::format_count(processes.size()) + " processes";
}

}  // namespace furrow::analysis
