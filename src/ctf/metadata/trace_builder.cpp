#include "ctf/metadata/trace_builder.hpp"

#include <fmt/core.h>

#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

void check_scopes(const Roots& roots, Scope first, Scope last) {
    for (auto scope = size_t(first); scope <= size_t(last); ++scope) {
        if (roots[scope] != nullptr && roots[scope]->kind != Kind::structure) {
            throw Error("a header, context or payload must be a structure");
        }
        find_dependencies(roots, Scope(scope));
    }
}

}  // namespace

void TraceBuilder::charge_class(const Roots& roots, Scope first, Scope last) {
    declared_.charge(limits::fields_per_class);
    for (auto scope = size_t(first); scope <= size_t(last); ++scope) {
        if (roots[scope] != nullptr) declared_.charge(*roots[scope]);
    }
}

void TraceBuilder::set_packet_header(std::optional<FieldClass> header) {
    trace_.packet_header = std::move(header);
    check_scopes(roots_of(trace_), Scope::packet_header, Scope::packet_header);
    if (!trace_.packet_header) return;
    for (const Member& member : trace_.packet_header->members) {
        if (!holds_role(member.type, Role::magic)) continue;
        if (&member != &trace_.packet_header->members.front() || member.type.bits != 32 ||
            member.type.is_signed) {
            throw Error("the magic number must be the packet header's first field, unsigned and of 32 bits");
        }
    }
}

void TraceBuilder::add_clock(ClockClass clock) {
    if (clock.frequency == 0) throw Error("a clock's frequency cannot be 0");
    declared_.charge(limits::fields_per_class);
    if (!clock_names_.insert(clock.name).second)
        throw Error("there are two clocks named " + text::in_quotes(clock.name));
    trace_.clocks.push_back(std::move(clock));
}

void TraceBuilder::add_stream(StreamClass stream) {
    charge_class(roots_of(trace_, &stream), Scope::packet_context, Scope::common_context);
    check_scopes(roots_of(trace_, &stream), Scope::packet_context, Scope::common_context);
    if (stream_positions_.contains(stream.id))
        throw Error(fmt::format("there are two stream classes with id {}", stream.id));
    if (!trace_.streams.empty() && !holds_role(trace_.packet_header, Role::stream_class_id)) {
        throw Error(
            "there are several stream classes, but the packet header has no field that tells them apart");
    }
    // Each stream class is compiled together with the packet header, and each event class with the context.
    if (trace_.packet_header) budget_.charge(*trace_.packet_header);
    stream_positions_[stream.id] = trace_.streams.size();
    trace_.streams.push_back(std::move(stream));
}

StreamClass& TraceBuilder::stream(uint64_t id) {
    const auto found = stream_positions_.find(id);
    if (found == stream_positions_.end()) throw Error(fmt::format("there is no stream class with id {}", id));
    return trace_.streams[found->second];
}

void TraceBuilder::add_event(uint64_t stream_class_id, EventClass event) {
    StreamClass& owner = stream(stream_class_id);
    charge_class(roots_of(trace_, &owner, &event), Scope::specific_context, Scope::payload);
    check_scopes(roots_of(trace_, &owner, &event), Scope::specific_context, Scope::payload);
    if (!event_ids_.emplace(stream_class_id, event.id).second) {
        throw Error(
            fmt::format("stream class {} has two event classes with id {}", stream_class_id, event.id));
    }
    // CTF 2 says that the id is then 0.
    if (trace_.format == Format::ctf_1_8 && !owner.events.empty() &&
        !holds_role(owner.event_header, Role::event_class_id)) {
        throw Error(
            "there are several event classes, but the event header has no field that tells them apart");
    }
    if (owner.common_context) budget_.charge(*owner.common_context);
    owner.events.push_back(std::move(event));
}

}  // namespace furrow::ctf
