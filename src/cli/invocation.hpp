#pragma once

#include <optional>
#include <string>

#include "compat/xml/writer.hpp"

namespace furrow::cli {

/// What holds for whichever command runs: the name that the program was called by, and the options before
/// the command's name. main() sets it.
struct Invocation {
    std::string program = "furrow";
    bool is_quiet = false;
    /// A listing sets it, to leave out its empty lines.
    bool is_compact = false;
    std::optional<std::string> group;
    std::optional<std::string> relay_program;
    /// With --mi, standard output gets one XML document in place of the lines of say().
    bool is_for_machine = false;
    /// That document's <output>, which a command fills whether or not there is one. It is emptied if the
    /// command throws, and <success> tells whether the exit status is 0.
    xml::Element output;

    bool is_lttng() const { return program.starts_with("lttng"); }
};

inline Invocation invocation;

}  // namespace furrow::cli
