#include "analysis/model/origins.hpp"

#include <fmt/core.h>

#include "analysis/model/containers.hpp"

namespace furrow::analysis {
namespace {

/// What two traces have in common only if they are of the same buffers.
std::string key_of(const ctf::Trace& trace) {
    const ctf::TraceClass& type = trace.layout->type;
    std::string key;
    const auto add = [&](const char* name) { key += type.environment_text(name).value_or("") + '\0'; };
    add("hostname");
    add("vpid");
    if (!type.environment_text("furrow_version") || type.clocks.empty())
        return key + (type.uuid ? ctf::format_uuid(*type.uuid) : trace.folder.string());
    // Each of Furrow's snapshots has a UUID of its own. The clock's offset is measured for each session.
    for (const char* name : {"trace_name", "trace_creation_datetime", "tracer_buffering_id", "vpid_datetime"})
        add(name);
    const bool is_per_process = type.environment_text("vpid").has_value();
    return key + fmt::format("{} {} {}", type.clocks[0].offset_seconds, type.clocks[0].offset_cycles,
                             is_per_process ? trace.folder.filename().string() : "");
}

}  // namespace

uint32_t Origins::of(const ctf::Stream& stream) {
    uint32_t& number = element(numbers_, stream.number);
    if (number == 0)
        number = by_key_.try_emplace(key_of(*stream.files.at(0)->trace), by_key_.size() + 1).first->second;
    return number;
}

}  // namespace furrow::analysis
