#include <cstdio>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/messages.hpp"
#include "compat/xml/machine_interface.hpp"
#include "os/process.hpp"
#include "os/time_namespace.hpp"
#include "text/printable.hpp"

namespace furrow::cli {
namespace {

/// LTTng's schema has these two under other names.
std::string_view name_for_machine(std::string_view command) {
    return command == "status" ? "list" : command == "list-triggers" ? "list-trigger" : command;
}

/// `typed_name` differs from the command's for `metadata regenerate`.
int run_for_machine(const Command& command, std::string_view typed_name, Arguments arguments) {
    if (command.listed_for != Command::both)
        throw UsageError("--mi is for the commands that LTTng has, and not for " +
                         text::in_quotes(command.name));
    if (command.name == "view") print_warning("--mi does not apply to the command 'view'");
    if (command.name == "export-maps")
        throw UsageError("--mi is not for " + text::in_quotes(command.name) +
                         ", whose script is for machines already");
    if (command.name == "view" || command.name == "help") return command.run(arguments);

    const xml::Answer answer(name_for_machine(typed_name));
    invocation.is_for_machine = true;
    // `regenerate` cannot tell by which name it was called.
    const bool is_former_name = typed_name == "metadata";
    invocation.output = is_former_name ? xml::Element() : answer.output();
    if (is_former_name) answer.output().add("metadata_action").set("name", "regenerate");
    try {
        const int status = command.run(arguments);
        std::fputs(answer.finish(status == 0).c_str(), stdout);
        return status;
    } catch (const std::exception&) {
        answer.output().remove_children();
        std::fputs(answer.finish(false).c_str(), stdout);
        throw;
    }
}

/// The options before the command's name are those of lttng(1).
int run_command(Arguments arguments) {
    Words words;
    bool lists_commands = false;
    bool shows_version = false;
    bool changes_nothing = false;
    std::optional<std::string> daemon_path;
    std::optional<std::string> machine_format;
    Options options("", "Trace user-space programs.", "  furrow --mi xml list");
    options.command_line("COMMAND", words, "The command and its arguments", command_names);
    options.flag("-q,--quiet", invocation.is_quiet, "Print no messages, not even errors");
    options.value("-g,--group", "GROUP", invocation.group,
                  "Its members control the session that root creates");
    options.flag("-n,--no-sessiond", changes_nothing, "Start no session daemon, as Furrow never does");
    options.flag("-v,--verbose", changes_nothing, "Print all messages, as Furrow always does");
    options.flag("--list-commands", lists_commands, "List the commands' names");
    options.value("-m,--mi", "TYPE", machine_format, "xml: print LTTng's machine interface in place of text",
                  [] { return Words{"xml"}; });
    options.value("--sessiond-path", "PATH", daemon_path,
                  "The daemon to start if one is needed, which none is");
    options.value("--relayd-path", "PATH", invocation.relay_program,
                  "The lttng-relayd that 'create --live' starts if it has no URL");
    options.flag("-V,--version", shows_version, "Print the version");
    options.parse(arguments);
    if (!words.empty() && partial_word(words.back())) {
        const Command& command = find_command(words[0]);
        return command.is_listed() ? command.run(Arguments(words).subspan(1)) : 0;
    }
    if (machine_format != "XML") choice("--mi", machine_format, {"xml"});
    if (shows_version) words = {"version"};
    const std::string typed_name = words.empty() ? "" : words[0];
    if (words.size() > 1 && words[0] == "metadata" && words[1] == "regenerate") std::swap(words[0], words[1]);
    if (lists_commands) {
        for (const std::string& name : command_names()) print_text(name);
        return 0;
    }
    if (!words.empty()) {
        const Command& command = find_command(words[0]);
        const Arguments rest = Arguments(words).subspan(1);
        return machine_format ? run_for_machine(command, typed_name, rest) : command.run(rest);
    }
    run_help({});
    return invocation.is_lttng() ? 1 : 2;
}

/// `typed` is the command line after the program's name, up to the cursor. Throws the Completion.
[[noreturn]] void complete(Words typed) {
    if (typed.empty()) typed.emplace_back();
    typed.back() += completion_mark;
    try {
        run_command(typed);
    } catch (const Help&) {
        // Nothing more is needed after --help.
    } catch (const Error&) {
        // Running the command will tell what is wrong with it.
    }
    throw Completion();
}

int exit_status_for(ErrorCode code) {
    // lttng(1) keeps 2 for an unknown command.
    return (invocation.is_lttng() ? code == ErrorCode::unknown_command : code >= ErrorCode::usage) ? 2 : 1;
}

int run_command_line(Arguments arguments) {
    const std::string first = arguments.empty() ? "" : arguments[0];
    if (first == "-V" || first == "--version") return run_version({});
    if (invocation.program == "lttng-sessiond") return run_supervise(arguments);
    if (invocation.program == "lttng-crash") return run_recover(arguments);
    if (first == "-h" || first == "--help") return run_help({});
    if (first == "--complete") complete({arguments.begin() + 1, arguments.end()});
    return run_command(arguments);
}

}  // namespace
}  // namespace furrow::cli

int main(int count, char** words) {
    using namespace furrow::cli;
    try {
        if (count == 0) return 2;
        furrow::os::fill_standard_descriptors();
        furrow::os::read_time_namespace_offset();
        const std::string name = std::filesystem::path(words[0]).filename();
        if (name == "lttng" || name == "lttng-sessiond" || name == "lttng-crash") invocation.program = name;
        return run_command_line(Words(words + 1, words + count));
    } catch (const Help& help) {
        std::fputs(help.text.c_str(), stdout);
        return 0;
    } catch (const Completion& completion) {
        completion.print();
        return 0;
    } catch (const furrow::Error& error) {
        print_error(error.what());
        return exit_status_for(error.code());
    } catch (const std::exception& error) {
        print_error(error.what());
        return 1;
    }
}
