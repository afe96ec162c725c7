#include "session/model/contexts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "os/error.hpp"
#include "os/perf.hpp"
#include "session/model/names.hpp"
#include "shm/context_types.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::session {
namespace {

constexpr std::string_view counter_prefix = "perf:thread:";
constexpr std::string_view raw_prefix = "perf:thread:raw:r";

struct Counter {
    std::string name;
    uint32_t type;
    uint64_t config;
};

/// The names are those of perf-list(1), but for "page-fault", which is LTTng's.
std::vector<Counter> named_counters() {
    std::vector<Counter> counters;
    const auto add = [&](uint32_t type, uint64_t config, std::initializer_list<std::string> names) {
        for (const std::string& name : names)
            counters.push_back({std::string(counter_prefix) + name, type, config});
    };
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, {"cpu-clock"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, {"task-clock"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, {"page-fault", "page-faults", "faults"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, {"major-faults"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, {"minor-faults"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, {"context-switches", "cs"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, {"cpu-migrations", "migrations"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, {"alignment-faults"});
    add(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, {"emulation-faults"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, {"cpu-cycles", "cycles"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
        {"stalled-cycles-frontend", "idle-cycles-frontend"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
        {"stalled-cycles-backend", "idle-cycles-backend"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, {"instructions"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, {"cache-references"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, {"cache-misses"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, {"branch-instructions", "branches"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, {"branch-misses"});
    add(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, {"bus-cycles"});

    // In the order of the kernel's numbers. Instruction addresses and branches are only ever loaded.
    const std::string caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch"};
    const std::pair<std::string, std::string> operations[] = {
        {"-loads", "-load-misses"}, {"-stores", "-store-misses"}, {"-prefetches", "-prefetch-misses"}};
    for (uint64_t cache = 0; cache < std::size(caches); ++cache) {
        for (uint64_t operation = 0; operation < (cache < PERF_COUNT_HW_CACHE_ITLB ? 3 : 1); ++operation) {
            const uint64_t config = cache | operation << 8U;
            add(PERF_TYPE_HW_CACHE, config, {caches[cache] + operations[operation].first});
            add(PERF_TYPE_HW_CACHE, config | PERF_COUNT_HW_CACHE_RESULT_MISS << 16U,
                {caches[cache] + operations[operation].second});
        }
    }
    return counters;
}

shm::ContextConfig parse_raw_counter(const std::string& name) {
    uint64_t config = 0;
    const char* const end = name.data() + name.size();
    const auto [rest, error] = std::from_chars(name.data() + raw_prefix.size(), end, config, 16);
    if (error != std::errc() || end - rest < 2 || *rest != ':' || name.size() > 255)
        throw UsageError("the context " + text::in_quotes(name) +
                         " is not of the form perf:thread:raw:rHEX:NAME");
    return {shm::ContextKind::counter, PERF_TYPE_RAW, config, {}};
}

/// A program that cannot open a counter records zeros, so find out now.
void try_counter(const std::string& name, const shm::ContextConfig& counter) {
    if (os::read_standing_counter(counter.counter_type, counter.counter_config)) return;
    const os::Mapping page = os::open_counter(counter.counter_type, counter.counter_config);
    if (!page && errno == ENOENT) throw Error("this machine has no counter for " + name);
    if (!page) throw SystemError("cannot open the counter for " + name + " (see kernel.perf_event_paranoid)");
    if (counter.counter_type != PERF_TYPE_SOFTWARE &&
        !os::is_read_in_place(*reinterpret_cast<const perf_event_mmap_page*>(page.data()))) {
        throw Error(name +
                    " is not supported: programs cannot read hardware counters directly on this machine");
    }
}

}  // namespace

std::vector<std::string> context_names() {
    std::vector<std::string> names;
    for (const shm::ContextType& type : shm::context_types) {
        if (!type.name.empty()) names.emplace_back(type.name);
    }
    for (Counter& counter : named_counters()) names.push_back(std::move(counter.name));
    return names;
}

shm::ContextConfig parse_context(const std::string& name) {
    if (const shm::ContextType* type = shm::find_context(name)) return {type->kind, 0, 0, {}};
    if (name.starts_with(shm::application_prefix)) {
        if (shm::is_application_name(name.substr(shm::application_prefix.size())))
            return {shm::ContextKind::application, 0, 0, {}};
        throw UsageError("the context " + text::in_quotes(name) + " is not of the form $app.PROVIDER:NAME");
    }
    if (name.starts_with(raw_prefix)) return parse_raw_counter(name);
    for (const Counter& counter : named_counters()) {
        if (counter.name == name) return {shm::ContextKind::counter, counter.type, counter.config, {}};
    }
    std::string hint = text::suggestion(name, context_names());
    // The kernel's tracer has these without the prefix.
    if (shm::find_context("v" + name) != nullptr) hint = "; did you mean 'v" + name + "'?";
    throw UsageError("unknown context " + text::in_quotes(name) +
                     (hint.empty() ? "; see 'furrow add-context --list'" : hint));
}

bool add_context(std::vector<std::string>& contexts, const std::string& name) {
    const shm::ContextConfig context = parse_context(name);
    if (std::ranges::find(contexts, name) != contexts.end()) return false;
    const std::string field = as_identifier(name);
    size_t of_its_kind = 0;
    for (const std::string& other : contexts) {
        const std::string other_field = as_identifier(other);
        if (other_field == field || other_field == field + "_tag" || other_field + "_tag" == field)
            throw UsageError(
                fmt::format("the contexts {} and {} would have the same name in the trace", other, name));
        of_its_kind += parse_context(other).kind == context.kind ? 1 : 0;
    }
    const bool is_counter = context.kind == shm::ContextKind::counter;
    if (const size_t most = is_counter ? shm::max_counters : shm::max_application_contexts;
        of_its_kind >= most)
        throw UsageError(
            fmt::format("a channel takes at most {} {}", most, is_counter ? "counters" : "$app contexts"));
    if (is_counter) try_counter(name, context);
    contexts.push_back(name);
    return true;
}

}  // namespace furrow::session
