#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cli/commands.hpp"
#include "os/directory.hpp"

namespace furrow::cli {
namespace {

/// As lines of text for man(7), in which what is copied from a terminal can be typed again.
std::string roff(std::string_view text) {
    std::string result = "\\&";
    for (const char letter : text) {
        result += letter == '\\'   ? "\\e"
                  : letter == '-'  ? "\\-"
                  : letter == '\'' ? "\\(aq"
                  : letter == '~'  ? "\\(ti"
                  : letter == '\n' ? "\n\\&"
                                   : std::string(1, letter);
    }
    return result;
}

std::string roff_of(const Help::Entry& entry) {
    std::string names;
    std::istringstream list(entry.names);
    for (std::string name; std::getline(list, name, ',');)
        names += fmt::format("{}\\fB{}\\fR", names.empty() ? "" : ", ", roff(name));
    const bool has_space = !names.empty() && !entry.value.empty() && !entry.value.starts_with("[=");
    return fmt::format(".TP\n{}{}\\fI{}\\fR\n{}\n", names, has_space ? " " : "", roff(entry.value),
                       roff(entry.text));
}

std::string manual_page(const Command& command, const Help& help) {
    const std::string title = "furrow-" + std::string(command.name);
    std::string summary(command.summary);
    summary[0] = static_cast<char>(std::tolower(summary[0]));
    const auto operand = std::ranges::find(help.entries, "", &Help::Entry::names);
    const size_t first_line = std::min(help.description.find('\n'), help.description.size());
    std::string page = fmt::format(
        ".TH {0} 1 \"\" \"Furrow {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n"
        ".SH SYNOPSIS\n\\fBfurrow {3}\\fR [\\fIOPTION\\fR]...{4}\n.SH DESCRIPTION\n{5}\n",
        title, FURROW_VERSION, summary, roff(command.name),
        operand == help.entries.end() ? "" : " [\\fI" + roff(operand->value) + "\\fR]",
        roff(help.description.substr(0, first_line)));
    if (first_line < help.description.size())
        page += ".nf\n" + roff(help.description.substr(first_line + 1)) + "\n.fi\n";
    if (!help.entries.empty()) page += ".SH OPTIONS\n";
    for (const Help::Entry& entry : help.entries) page += roff_of(entry);
    return page + ".SH EXAMPLES\n.nf\n" + roff(help.examples) + "\n.fi\n.SH SEE ALSO\n.BR furrow (1)\n";
}

}  // namespace

/// For the build. It writes a page for each command into a folder, and prints their list for furrow(1).
int run_manual(Arguments arguments) {
    if (arguments.size() != 1 || arguments[0].starts_with('-'))
        throw UsageError("this command is for the build; 'man furrow' shows the manual");
    const os::Directory folder = os::Directory::make(arguments[0]);
    fmt::print(".SH COMMANDS\n");
    for (const Command& command : all_commands()) {
        if (!command.heading.empty()) fmt::print(".SS {}\n", command.heading);
        if (!command.is_listed()) continue;
        fmt::print(".TP\n.BR furrow-{} (1)\n{}\n", command.name, roff(command.summary));
        try {
            command.run(Words{"--help"});
        } catch (const Help& help) {
            folder.replace(fmt::format("furrow-{}.1", command.name), manual_page(command, help), 0644);
        }
    }
    return 0;
}

}  // namespace furrow::cli
