#pragma once

#include "ctf/reader/catalog.hpp"
#include "io/output.hpp"
#include "symbols/frame.hpp"

namespace furrow::exports {

struct PprofProfile {
    struct ValueType {
        const char* name;
        const char* unit;
    };
    struct Stack {
        /// Innermost first.
        symbols::Frames frames;
        /// One for each type.
        std::vector<uint64_t> values;
    };

    std::vector<ValueType> types;
    /// The index of the type that viewers show first.
    size_t usual_type = 0;
    std::vector<Stack> stacks = {};
};

/// As in pprof's profile.proto, compressed with gzip. It has all the names and lines, so readers need no
/// binaries.
void write_pprof(const PprofProfile& profile, ctf::TimeRange time, io::Output& output);

}  // namespace furrow::exports
