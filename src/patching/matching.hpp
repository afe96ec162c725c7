#pragma once

#include "patching/findings.hpp"
#include "patching/object_file.hpp"
#include "patching/probes.hpp"
#include "patching/selection.hpp"

namespace furrow::patching {

/// Makes each pattern known, so that one which no file is ever compared with is still missed.
void announce_searches(const Selection& selection, Findings& findings);

/// The hooks that the selection asks for in one file.
Wishes wishes_for(ObjectFile& file, const Selection& selection, Findings& findings);

/// Whether its instructions alone decide if the function can get hooks.
bool takes_hooks(ObjectFile& file, const symbols::Symbol& function);

std::vector<Probe> probes_of(ObjectFile& file);
/// Nothing in the place of an argument that cannot be read.
std::vector<std::optional<Operand>> operands_of(const Probe& probe, const ObjectFile& file,
                                                std::span<const std::optional<Operand::Type>> types = {});

}  // namespace furrow::patching
