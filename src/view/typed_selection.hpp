#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/model/selection.hpp"

namespace furrow::view {

/// A selection as a user has written it, in options or in Python.
struct TypedSelection {
    std::vector<std::string> patterns = {};
    std::vector<std::string> exclusions = {};
    std::optional<std::string> filter = {};
    analysis::ThreadChoice threads = {};
    /// As TypedTime takes them.
    std::optional<std::string> begin = {};
    std::optional<std::string> end = {};
    bool is_utc = false;
    /// Whether both times came from --timerange, which messages then name.
    bool is_one_option = false;

    /// Throws a UsageError.
    analysis::Selection parse() const;
};

}  // namespace furrow::view
