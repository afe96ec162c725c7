#include <fmt/core.h>

#include <vector>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::cli {
namespace {

struct Command {
    std::string_view name;
    int (*run)(Arguments);
    std::string_view summary;
};

int run_help(Arguments arguments);
int run_version(Arguments arguments);

constexpr Command commands[] = {
    {"record", run_record, "Run a command and record its events"},
    {"env", run_env, "Print the settings that make builds and programs find Furrow"},
    {"view", run_view, "Print the events of a trace"},
    {"info", run_info, "Show what a trace holds"},
    {"help", run_help, "Show the help of a command"},
    {"version", run_version, "Show the version"},
};

const Command& find_command(std::string_view name) {
    if (name == "-h" || name == "--help") name = "help";
    if (name == "-V" || name == "--version") name = "version";
    std::vector<std::string> names;
    for (const Command& command : commands) {
        if (command.name == name) return command;
        names.emplace_back(command.name);
    }
    const std::string hint = text::suggestion(name, names);
    throw UsageError("unknown command " + text::in_quotes(name) +
                     (hint.empty() ? "; see 'furrow help'" : hint));
}

int run_help(Arguments arguments) {
    std::optional<std::string> name;
    Options options("help", "Show the list of commands, or the help of one.");
    options.operand("COMMAND", name, "The command to explain");
    options.parse(arguments);
    if (name) return find_command(*name).run(std::vector<std::string>{"--help"});
    fmt::print("Furrow traces user-space programs.\nUsage: furrow COMMAND [ARGUMENT]...\n\n");
    for (const Command& command : commands) fmt::print("  {:<18}{}\n", command.name, command.summary);
    return 0;
}

int run_version(Arguments arguments) {
    Options("version", "Show the version.").parse(arguments);
    fmt::print("furrow " FURROW_VERSION "\n");
    return 0;
}

}  // namespace
}  // namespace furrow::cli

int main(int count, char** words) {
    using namespace furrow::cli;
    try {
        const std::vector<std::string> arguments(words + 1, words + count);
        if (arguments.empty()) {
            run_help({});
            return 2;
        }
        return find_command(arguments.front()).run(Arguments(arguments).subspan(1));
    } catch (const HelpShown&) {
        return 0;
    } catch (const furrow::UsageError& error) {
        print_error(error.what());
        return 2;
    } catch (const std::exception& error) {
        print_error(error.what());
        return 1;
    }
}
