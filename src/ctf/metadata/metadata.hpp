#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ctf/trace_class.hpp"
#include "os/error.hpp"

namespace furrow::ctf {

/// What could be understood of a metadata file. A broken part costs only the classes that need it.
struct Metadata {
    /// Nothing if the fault is in a part that all streams need.
    std::optional<TraceClass> trace;
    /// Each with its place, as in "line 12: unknown type 'u8'".
    std::vector<std::string> faults;

    /// Returns false once there are so many that the rest is not worth reading.
    bool add_fault(std::string fault);
};

/// The bytes of a metadata file: TSDL or CTF 2, plain or in packets.
Metadata parse_metadata(std::string_view bytes);

Metadata parse_tsdl(std::string_view text);
Metadata parse_ctf2(std::string_view text);

/// Counts down the fields that metadata may expand to, so that aliases of aliases cannot fill the memory.
class FieldBudget {
public:
    explicit FieldBudget(size_t limit) : limit_(limit), left_(limit) {}
    /// Deducts the fields of a copy of `type` that is placed `depth` levels down. Throws an Error if there is
    /// too much of it.
    void charge(const FieldClass& type, size_t depth = 0);
    void charge(size_t count);

private:
    size_t limit_;
    size_t left_;
};

/// Throws an Error if one declaration has this many tokens.
void check_tokens(size_t count);

/// Throws an Error if types nest this deep.
void check_nesting(size_t depth);

}  // namespace furrow::ctf
