#pragma once

#include "cli/options.hpp"
#include "ctf/trace_class.hpp"

namespace furrow::cli {

/// The options about a new trace that a recording and a session have in common.
class TraceOptions {
public:
    void add_to(Options& options) {
        options.value("--trace-format", "FORMAT", format_, "ctf-1.8 (default) or ctf-2");
        options.value("--clock", "CLOCK", clock_,
                      "monotonic: call clock_gettime() in place of reading the cycle counter");
    }

    bool uses_counter() const { return choice("--clock", clock_, {"auto", "monotonic"}) == 0; }
    ctf::Format format() const {
        return static_cast<ctf::Format>(choice("--trace-format", format_, {"ctf-1.8", "ctf-2"}));
    }

private:
    std::optional<std::string> format_;
    std::optional<std::string> clock_;
};

}  // namespace furrow::cli
