#pragma once

#include <optional>

#include "patching/hook.hpp"

namespace furrow::patching {

/// PROVIDER:NAME[(TYPE,...)]
struct ProbePattern {
    /// Throws a UsageError.
    explicit ProbePattern(std::string_view text);

    std::string name;
    /// Of the first arguments. One that is empty leaves an argument as the probe declares it.
    std::vector<std::optional<Operand::Type>> types;
};

/// Which arguments of a well-known probe are strings, which its note cannot say.
std::vector<std::optional<Operand::Type>> usual_types(std::string_view probe);

}  // namespace furrow::patching
