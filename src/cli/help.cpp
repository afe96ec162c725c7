#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"

namespace furrow::cli {

int run_help(Arguments arguments) {
    std::optional<std::string> name;
    Options options("help", "Show the list of commands, or the help of one.", "  furrow help enable-event");
    options.operand("COMMAND", name, "The command to explain", command_names);
    options.parse(arguments);
    if (name) return find_command(*name).run(Words{"--help"});
    fmt::print(
        "Furrow traces user-space programs.\nUsage: {} [--quiet] [--group GROUP] [--mi xml] COMMAND "
        "[ARGUMENT]...\n",
        invocation.program);
    for (const Command& command : all_commands()) {
        if (!command.heading.empty()) fmt::print("\n{}:\n", command.heading);
        if (command.is_listed()) fmt::print("  {:<18}{}\n", command.name, command.summary);
    }
    fmt::print("\nExamples:\n");
    if (!invocation.is_lttng()) fmt::print("  furrow record -- ./server\n  furrow report\n");
    fmt::print("  {0} create web && {0} enable-event -u 'shop:*' && {0} start\n  {0} help create\n",
               invocation.program);
    return 0;
}

}  // namespace furrow::cli
