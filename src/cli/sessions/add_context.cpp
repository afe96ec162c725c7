#include <algorithm>

#include "cli/commands.hpp"
#include "cli/rule_options.hpp"
#include "cli/sessions/common.hpp"
#include "session/model/contexts.hpp"

namespace furrow::cli {

int run_add_context(Arguments arguments) {
    SessionChoice choice;
    DomainChoice domain;
    std::optional<std::string> channel;
    std::vector<std::string> types;
    bool lists = false;
    Options options("add-context", "Record more with each event of a channel that has not recorded yet.",
                    "  furrow add-context -t procname -t ip\n"
                    "  furrow add-context -t perf:thread:task-clock -t '$app.shop:user'");
    options.repeated("-t,--type", "TYPE", types, "A name from --list, or $app.PROVIDER:NAME",
                     session::context_names);
    options.flag("--list", lists, "List the names");
    choice.add_option(options);
    options.value("-c,--channel", "CHANNEL", channel, "Default: all", choice.channels());
    domain.add_to(options);
    options.parse(arguments);
    if (lists == !types.empty())
        throw UsageError(lists ? "--list takes no --type" : "name a context with --type; --list shows them");
    const xml::Element contexts = invocation.output.add("contexts");
    if (lists) {
        for (const std::string& name : session::context_names()) {
            print_text(name);
            xml::add_context(contexts, name);
        }
        return 0;
    }
    channel = domain.channel(channel);

    control::Control control = choice.open();
    Changes changes(control);
    if (domain.only() != session::Domain::user &&
        control.definition().find_channel(channel.value_or("")) == nullptr)
        changes.editor.enable_channel(channel.value_or(""), {});
    for (const std::string& type : patterns_of(types, "--type")) {
        // A script that asks for one of the session's defaults has done nothing twice.
        const bool is_default = std::ranges::count(control.definition().contexts, type) != 0;
        changes.note(
            changes.editor.add_context(channel, type) || is_default,
            fmt::format("Added the context {} to {}", type, channel ? "channel " + *channel : "all channels"),
            "the context " + type + " is there already");
        xml::add_context(contexts, type);
    }
    return changes.apply();
}

}  // namespace furrow::cli
