#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"

namespace furrow::cli {

int run_regenerate(Arguments arguments) {
    SessionChoice chosen;
    std::optional<std::string> target;
    const Words targets{"metadata", "statedump"};
    Options options("regenerate",
                    "Write a session's metadata with a new reading of the wall clock, or have its programs "
                    "dump their state again.",
                    "  furrow regenerate statedump");
    options.operand("TARGET", target, "metadata or statedump", [&] { return Words(targets); });
    chosen.add_option(options);
    options.parse(arguments);
    if (!target) throw UsageError("name what to regenerate: metadata or statedump");
    const bool is_metadata = choice("regenerate", target, targets) == 0;
    control::Control control = chosen.open();
    if (is_metadata) {
        control.regenerate_metadata();
    } else {
        print_diagnostics(control.dump_state());
    }
    invocation.output.add("regenerate_action").set("name", *target);
    say("Wrote the {} of session {} again", is_metadata ? "metadata" : "state dump", control.entry().name);
    return 0;
}

}  // namespace furrow::cli
