#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "compat/xml/machine_interface.hpp"

namespace furrow::cli {

int run_version(Arguments arguments) {
    // The version of lttng-tools whose command lines are taken.
    constexpr const char* lttng_version = "2.13.9";
    Options("version", "Show the version.", "  furrow --version").parse(arguments);
    if (invocation.is_for_machine) {
        xml::add_version(invocation.output, lttng_version, "furrow " FURROW_VERSION);
    } else if (invocation.is_lttng()) {
        fmt::print("{} version {} - furrow " FURROW_VERSION "\n", invocation.program, lttng_version);
    } else {
        fmt::print("furrow " FURROW_VERSION "\n");
    }
    return 0;
}

}  // namespace furrow::cli
