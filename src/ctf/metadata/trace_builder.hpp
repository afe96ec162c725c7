#pragma once

#include <map>
#include <set>

#include "ctf/limits.hpp"
#include "ctf/metadata/dependencies.hpp"
#include "ctf/metadata/metadata.hpp"

namespace furrow::ctf {

/// Gathers classes into a TraceClass, and refuses with an Error those that could not be decoded. These are
/// the rules that both metadata languages share.
class TraceBuilder {
public:
    TraceBuilder(Format format, size_t metadata_size) : budget_(limits::fields(metadata_size)) {
        trace_.format = format;
    }

    TraceClass& trace() { return trace_; }
    /// For copies of types.
    FieldBudget& budget() { return budget_; }
    /// For all that is kept. The builder itself charges for the classes.
    FieldBudget& declared() { return declared_; }

    void set_packet_header(std::optional<FieldClass> header);
    void add_clock(ClockClass clock);
    bool has_clock(const std::string& name) const { return clock_names_.contains(name); }
    void add_stream(StreamClass stream);
    /// Throws if there is none.
    StreamClass& stream(uint64_t id);
    void add_event(uint64_t stream_class_id, EventClass event);

private:
    void charge_class(const Roots& roots, Scope first, Scope last);

    TraceClass trace_;
    FieldBudget budget_;
    FieldBudget declared_{limits::all_fields};
    std::set<std::string> clock_names_;
    std::map<uint64_t, size_t> stream_positions_;
    std::set<std::pair<uint64_t, uint64_t>> event_ids_;
};

}  // namespace furrow::ctf
