#pragma once

#include "ctf/metadata/dependencies.hpp"

namespace furrow::ctf {

/// Turns one scope from TSDL's terms into the model's: paths become absolute locations, a variant's options
/// get the ranges of their labels, names lose their underscore, and well-known names become roles.
/// `declared` holds the scopes as TsdlTypeParser gave them. Throws an Error.
std::optional<FieldClass> bind_tsdl_scope(const Roots& declared, Scope scope);

}  // namespace furrow::ctf
