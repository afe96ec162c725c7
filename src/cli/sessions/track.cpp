#include <array>

#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "compat/xml/vocabulary.hpp"

namespace furrow::cli {
namespace {

/// By shm::Attribute.
constexpr const char* set_names[] = {"virtual process ID", "virtual user ID", "virtual group ID"};

int change_trackers(Arguments arguments, bool adds) {
    SessionChoice choice;
    std::array<std::optional<std::string>, shm::attribute_count> lists;
    bool all = false;
    Options options(
        adds ? "track" : "untrack",
        adds ? "Record only these processes. A process must be in the sets of all three attributes."
             : "Take processes out of the sets that 'track' has made.",
        "  furrow track --vpid 1234,1240\n  furrow untrack --vpid --all");
    options.optional_value("-p,--vpid,--pid", "IDS", lists[0], "Processes, by the ids that they see");
    options.optional_value("--vuid", "USERS", lists[1], "Real users, by name or number");
    options.optional_value("--vgid", "GROUPS", lists[2], "Real groups, by name or number");
    options.flag("-a,--all", all, "All values of the attributes that are named");
    options.refuse("--uid,--gid", "programs know only the ids of their own namespace; use --vuid or --vgid");
    choice.add_option(options);
    add_domain_options(options);
    options.parse(arguments);
    if (!lists[0] && !lists[1] && !lists[2]) throw UsageError("name an attribute: --vpid, --vuid or --vgid");

    control::Control control = choice.open();
    Changes changes(control);
    const xml::Element trackers = invocation.output.add("process_attr_trackers");
    for (size_t index = 0; index < lists.size(); ++index) {
        if (!lists[index]) continue;
        const auto attribute = static_cast<shm::Attribute>(index);
        const std::string set = set_names[index];
        if (all != lists[index]->empty()) throw UsageError("give either a list of values or --all");
        const xml::Element values = xml::add_tracker(trackers, attribute);
        if (all) {
            values.add(xml::attribute_names[index]).set("success", true).add("type").set("all", true);
            changes.editor.track_all(attribute, adds);
            changes.note(fmt::format("The session now records {} {}", adds ? "every" : "no", set));
            continue;
        }
        for (const std::string& value : session::split_patterns(*lists[index], set)) {
            const bool is_new =
                adds ? changes.editor.track(attribute, value) : changes.editor.untrack(attribute, value);
            xml::describe_tracked(values.add(xml::attribute_names[index]).set("success", is_new).add("type"),
                                  value);
            const bool has_all = changes.editor.definition().trackers[index].allows_all;
            changes.note(
                is_new, fmt::format("The session {} records {} {}", adds ? "now" : "no longer", set, value),
                has_all
                    ? fmt::format("{} is still recorded: the {} set holds all values, and none "
                                  "can be taken out alone",
                                  value, set)
                    : fmt::format("{} is {} in the {} inclusion set", value, adds ? "already" : "not", set));
        }
    }
    // As with LTTng, a value that needed no change is no failure.
    changes.apply();
    return 0;
}

}  // namespace

int run_track(Arguments arguments) { return change_trackers(arguments, true); }
int run_untrack(Arguments arguments) { return change_trackers(arguments, false); }

}  // namespace furrow::cli
