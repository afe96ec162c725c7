#pragma once

#include "cli/options.hpp"
#include "ctf/trace_class.hpp"

namespace furrow::cli {

/// The options about a new trace that a recording and a session have in common.
class TraceOptions {
public:
    void add_to(Options& options) {
        options.choice("-F,--trace-format", "FORMAT", format_, {"ctf-1.8", "ctf-2", "default"},
                       "ctf-1.8 (default) or ctf-2");
        options.choice("--clock", "CLOCK", clock_, {"auto", "monotonic"},
                       "monotonic: call clock_gettime() in place of reading the cycle counter");
    }

    bool uses_counter() const { return clock_.value_or(0) == 0; }
    ctf::Format format(ctf::Format usual = ctf::Format::ctf_1_8) const {
        return format_.value_or(2) == 2 ? usual : static_cast<ctf::Format>(*format_);
    }

private:
    std::optional<size_t> format_;
    std::optional<size_t> clock_;
};

}  // namespace furrow::cli
