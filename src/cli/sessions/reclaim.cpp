#include "cli/commands.hpp"
#include "cli/rule_options.hpp"
#include "cli/sessions/common.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {

int run_reclaim_memory(Arguments arguments) {
    SessionChoice choice;
    Words lists;
    bool all = false;
    std::optional<uint64_t> age;
    Options options(
        "reclaim-memory",
        "Give the memory of events that are in the trace back to the system. A flight recorder loses the "
        "events that it holds there.",
        "  furrow reclaim-memory --all --older-than 10s");
    options.operands("CHANNEL", lists, "Their names", choice.channels());
    options.flag("-a,--all", all, "All the session's channels");
    options.number("--older-than", "TIME", age, text::parse_microseconds,
                   "Only that of events which are at least this old");
    choice.add_option(options);
    add_domain_options(options);
    add_no_wait_option(options);
    options.parse(arguments);
    if (all != lists.empty())
        throw UsageError(all ? "--all takes no channel's name" : "name the channels, or give --all");

    control::Control control = choice.open();
    Words names = patterns_of(lists, "CHANNEL");
    for (const std::string& name : names) control.edit().number_of(name);
    for (const session::Channel& channel :
         all ? control.definition().channels : std::vector<session::Channel>())
        names.push_back(channel.name);
    const xml::Element channels = invocation.output.add("reclaim_channels");
    for (const std::string& name : names) {
        const uint64_t bytes = control.reclaim(name, age.value_or(0));
        const uint64_t subbuffer = control.definition().find_channel(name)->subbuffer_size;
        channels.add("channel")
            .set("name", name)
            .set("reclaimed_subbuffers", (bytes + subbuffer - 1) / subbuffer)
            .set("pending_subbuffers", 0);
        say("Reclaimed {} from channel {}", text::format_size(bytes), name);
    }
    return 0;
}

}  // namespace furrow::cli
