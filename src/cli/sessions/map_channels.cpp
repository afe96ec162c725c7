#include "cli/sessions/map_channels.hpp"

#include "cli/commands.hpp"
#include "compat/xml/vocabulary.hpp"
#include "text/quantity.hpp"
#include "triggers/counting.hpp"

namespace furrow::cli {

MapValues MapValues::of(const SessionChoice& choice) {
    const control::Control control = choice.open();
    control.require_owner("read the counters");
    MapValues values{control.definition().map_channels,
                     control::read_counters(control.folder(), control.definition())};
    std::vector<uint64_t> dropped(values.channels.size());
    for (const control::CounterGroup& group : values.groups) dropped[group.map] += group.dropped;
    for (size_t map = 0; map < dropped.size(); ++map) {
        if (dropped[map] != 0)
            print_warning(
                fmt::format("the map channel {} lacks {} for keys that did not fit; raise --max-key-count",
                            values.channels[map].name, text::count_of(dropped[map], "increment")));
    }
    return values;
}

ShownCount ShownCount::of(uint64_t count, const session::MapChannel& channel) {
    if (channel.value_type == session::MapChannel::ValueType::int32)
        return {static_cast<int32_t>(count), count > INT32_MAX};
    return {static_cast<int64_t>(count), count > INT64_MAX};
}

int run_add_map_channel(Arguments arguments) {
    SessionChoice chosen;
    std::optional<std::string> name;
    std::optional<size_t> type;
    std::optional<size_t> value_type;
    std::optional<size_t> update_policy;
    std::optional<size_t> owner;
    std::optional<size_t> ended_policy;
    std::optional<uint64_t> max_keys;
    Options options("add-map-channel",
                    "Add counters to a session, for the action incr-map-value of triggers.",
                    "  furrow add-map-channel counts --max-key-count 100");
    options.operand("CHANNEL", name, "Its name; default: map0, map1 and so on");
    chosen.add_option(options);
    options.choice("-t,--type", "TYPE", type, {"user"}, "user, which is the only one");
    options.number(
        "--max-key-count", "COUNT", max_keys,
        [](std::string_view text, std::string_view option) {
            return text::parse_count(text, option, shm::max_map_keys);
        },
        "Default: 4096");
    options.choice("--value-type", "TYPE", value_type, {"signed-int-32", "signed-int-64", "signed-int-max"},
                   "signed-int-32, signed-int-64 or signed-int-max (default)");
    options.choice("--update-policy", "POLICY", update_policy, {"per-event", "per-rule-match"},
                   "per-event (default), or per-rule-match: add 1 for each trigger that matches");
    options.choice("--buffer-ownership", "OWNER", owner, {"user", "process"},
                   "Counters for each user (default), or for each process");
    options.choice("--dead-process-policy", "POLICY", ended_policy, {"sum-into-shared", "drop"},
                   "For the counts of a process that has ended: sum-into-shared (default) or drop");
    options.parse(arguments);
    if (ended_policy && owner != 1U)
        throw UsageError("--dead-process-policy needs --buffer-ownership=process");
    if (name) session::check_name(*name, "a map channel");

    control::Control control = chosen.open();
    control.require_owner("add a map channel");
    session::Editor editor = control.edit();
    const session::MapChannel map = editor.add_map_channel(
        {.name = name.value_or(""),
         .value_type = static_cast<session::MapChannel::ValueType>(value_type.value_or(2)),
         .max_keys = static_cast<uint32_t>(max_keys.value_or(session::MapChannel().max_keys)),
         .counts_each_rule = update_policy == 1U,
         .scheme = static_cast<shm::Scheme>(owner.value_or(0)),
         .drops_ended_processes = ended_policy == 1U});
    // The first publishes the channel, and the second tells running programs of its rules.
    control.apply(editor);
    triggers::publish_counts(control);
    print_diagnostics(control.apply(editor));
    say("Added map channel {} to session {}", map.name, control.entry().name);
    return 0;
}

}  // namespace furrow::cli
