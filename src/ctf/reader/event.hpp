#pragma once

#include "ctf/reader/field.hpp"
#include "ctf/reader/trace.hpp"

namespace furrow::ctf {

/// A decoded event. It and its fields last until the reader that gave it moves on.
struct Event {
    const EventLayout* layout = nullptr;
    /// Nanoseconds from the clock's origin, or no_time.
    int64_t time = no_time;
    uint64_t cycles = 0;
    const Stream* stream = nullptr;
    /// With the offset, in bytes, it identifies the packet.
    const StreamFile* file = nullptr;
    uint64_t packet_offset = 0;

    // As for Field.
    const uint64_t* frame = nullptr;
    uintptr_t origin = 0;
    const uint64_t* packet_frame = nullptr;
    uintptr_t packet_origin = 0;

    // What a copy needs: the event's bits in its packet and its cells, and the size of the same for the
    // packet's context.
    uint64_t start = 0;
    uint64_t end = 0;
    size_t cell_count = 0;
    size_t packet_bytes = 0;
    size_t packet_cell_count = 0;

    const std::string& name() const { return layout->type->name; }

    /// `node` is a context or the payload of `layout`, or lies within one through structures alone.
    Field field(const Node& node) const { return {&node, frame, origin}; }
    /// The same for the packet's context.
    Field packet_field(const Node& node) const { return {&node, packet_frame, packet_origin}; }

    // No field where the scope is missing.
    Field packet_context() const { return present(packet_field(layout->stream->packet_context)); }
    Field common_context() const { return present(field(layout->common_context)); }
    Field specific_context() const { return present(field(layout->specific_context)); }
    Field payload() const { return present(field(layout->payload)); }

private:
    static Field present(Field root) { return root.node().type == nullptr ? Field() : root; }
};

}  // namespace furrow::ctf
