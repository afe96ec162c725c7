#pragma once

#include <map>
#include <set>
#include <string>

#include "analysis/profiles/report.hpp"

namespace furrow::diff {

enum class Unit : uint8_t { nanoseconds, bytes, count };

/// One kind of figure, such as the median of a range.
struct Measure {
    analysis::Subject subject;
    /// For the JSON, and for people.
    const char* key;
    const char* title;
    Unit unit;
    /// A smaller difference is no change.
    double least_change = 0;
    /// Whether the figures are parts of a total, which has the empty name. One that a trace lacks is then
    /// zero.
    bool adds_up = true;
    /// Whether more of it is worse.
    bool is_cost = true;
};

struct Figure {
    double value = 0;
    /// Another run of the same program is expected between these.
    double low = 0;
    double high = 0;
    /// How often the value was paid.
    double times = 1;
    /// That of its largest part; null for a total or a range.
    const symbols::Frame* frame = nullptr;
};

struct Key {
    const Measure* measure;
    std::string name;
    /// The name of the source file or else of the binary, without a folder or a line, which a rebuild may
    /// change.
    std::string source;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the 0
};

using Figures = std::map<Key, Figure>;

/// Functions without a name, and all those in the binaries with the names `nameless`, count for their binary.
Figures figures_of(const analysis::Report& report, const std::set<std::string>& nameless);

}  // namespace furrow::diff
