#pragma once

#include <array>
#include <string_view>

#include "ctf/field_class.hpp"

namespace furrow::ctf {

/// How an absolute path starts in TSDL, by Scope.
inline constexpr std::array<std::string_view, scope_count> tsdl_scope_names{
    "trace.packet.header",  "stream.packet.context", "stream.event.header",
    "stream.event.context", "event.context",         "event.fields"};

}  // namespace furrow::ctf
