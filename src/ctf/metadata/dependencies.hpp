#pragma once

#include <array>
#include <vector>

#include "ctf/trace_class.hpp"

namespace furrow::ctf {

/// The root structures that an event's fields can refer to, by Scope; null where there is none.
using Roots = std::array<const FieldClass*, scope_count>;
Roots roots_of(const TraceClass& trace, const StreamClass* stream = nullptr,
               const EventClass* event = nullptr);

/// A field whose length or choice is the value of an earlier field.
struct Dependency {
    const FieldClass* dependent = nullptr;
    Scope source_scope = Scope::payload;
    /// More than one if the path leads through a variant.
    std::vector<const FieldClass*> sources;
};

/// Follows the locations in one scope. Throws an Error if one does not lead to an earlier field of the
/// right kind.
std::vector<Dependency> find_dependencies(const Roots& roots, Scope scope);

inline bool is_dependent(const FieldClass& type) {
    return type.extent == Extent::dynamic || type.kind == Kind::variant || type.kind == Kind::optional;
}

/// Whether any field within `type` has the role.
bool holds_role(const FieldClass& type, Role role);
inline bool holds_role(const std::optional<FieldClass>& type, Role role) {
    return type && holds_role(*type, role);
}

inline bool holds_timestamps(const StreamClass& stream) {
    return holds_role(stream.event_header, Role::timestamp) ||
           holds_role(stream.packet_context, Role::timestamp) ||
           holds_role(stream.packet_context, Role::end_timestamp);
}

}  // namespace furrow::ctf
