#pragma once

#include <string>
#include <vector>

#include "ctf/reader/event.hpp"

namespace furrow::analysis {

/// A field of an event that is no structure.
struct FlatField {
    /// "total", or "peer.port" within a structure.
    std::string name;
    const ctf::Node* node = nullptr;
    ctf::Scope scope = ctf::Scope::payload;

    bool is_context() const { return scope != ctf::Scope::payload; }
    bool is_in_packet() const { return scope == ctf::Scope::packet_context; }
    [[gnu::always_inline]] ctf::Field in(const ctf::Event& event) const {
        return is_in_packet() ? event.packet_field(*node) : event.field(*node);
    }
};

/// The payload, then the contexts from the innermost to the packet's. Names may repeat.
std::vector<FlatField> flat_fields(const ctf::EventLayout& layout);

/// The first label of an enumeration that applies to the field; null if there is none.
const std::string* label_of(const ctf::Field& field);

}  // namespace furrow::analysis
