#include "cli/commands.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

enum SnapshotAction { record, add_output, del_output, list_output };

std::string describe(const session::SnapshotOutput& output) {
    return fmt::format("[{}] {}: {}{}", output.id, output.name, output.folder,
                       output.max_bytes == 0 ? "" : fmt::format(" (max size: {} bytes)", output.max_bytes));
}

xml::Element add_snapshot(xml::Element parent, const session::SnapshotOutput& output) {
    const xml::Element snapshot = parent.add("snapshot").set("id", output.id).set("name", output.name);
    return xml::describe_destination(snapshot, output.folder).set("max_size", output.max_bytes);
}

}  // namespace

int run_snapshot(Arguments arguments) {
    SessionChoice chosen;
    std::vector<std::string> words;
    std::optional<std::string> name;
    std::optional<std::string> size;
    RelayOptions relay_options;
    Options options(
        "snapshot",
        "Write what the buffers of a session made with --snapshot hold, or choose where that goes.",
        "  furrow snapshot record\n  furrow snapshot record --max-size 10M --name slow incident\n"
        "  furrow snapshot del-output 1 && furrow snapshot add-output snapshots");
    const Words actions{"record", "add-output", "del-output", "list-output"};
    options.operands("ACTION [DIR]", words,
                     "record [DIR|URL], add-output DIR|URL, del-output ID or list-output",
                     [&] { return words.empty() ? actions : Words(); });
    options.value("-n,--name", "NAME", name, "Starts the name of a snapshot's folder");
    options.value("-m,--max-size", "SIZE", size, "Keep only the newest events, within this size");
    chosen.add_option(options);
    relay_options.add_to(options);
    options.parse(arguments);
    if (words.empty()) throw UsageError("name an action: record, add-output, del-output or list-output");
    const auto action = static_cast<SnapshotAction>(choice("snapshot", words[0], actions));
    // Scripts pass a variable that may be empty.
    if (action == record) std::erase(words, "");
    if (action == del_output && words.size() == 1 && name) words.push_back(*name);
    if (const auto ports = relay_options.output()) words.push_back(*ports);
    if (words.size() > (action == list_output ? 1 : 2))
        throw UsageError("unexpected argument '" + words.back() + "'");
    if (words.size() < 2 && action == add_output) throw UsageError("add-output needs a folder or a URL");
    if (words.size() < 2 && action == del_output) throw UsageError("del-output needs an output's id or name");
    if (name) session::check_name(*name, "a snapshot");
    session::SnapshotOutput output{.name = name.value_or(""),
                                   .max_bytes = size ? text::parse_size(*size, "--max-size") : 0};
    if (words.size() == 2 && action != del_output) output.folder = output_of_url(words[1]);

    control::Control control = chosen.open();
    const std::string& session_name = control.entry().name;
    const xml::Element result = invocation.output.add("snapshot_action")
                                    .set("name", action == record ? "record-output" : actions[action])
                                    .add("output");
    if (action == record) {
        control::Reply reply = control.take_snapshot(output);
        // About the session, not about this snapshot.
        reply.diagnostics.warnings.clear();
        if (print_diagnostics(reply.diagnostics) != 0) return 1;
        xml::describe_destination(result.add("snapshot"), reply.folder);
        say("Took a snapshot of session {}", session_name);
        say(parsed::snapshot_folder, reply.folder);
    } else if (action == add_output) {
        const session::SnapshotOutput& added = control.add_snapshot_output(output);
        add_snapshot(result, added).set("session_name", session_name);
        say("Session {} now has this snapshot output:", session_name);
        say("  {}", describe(added));
    } else if (action == del_output) {
        const bool is_id = words[1] != control.settings().snapshot_output.name;
        add_snapshot(result, control.settings().snapshot_output).set("session_name", session_name);
        control.delete_snapshot_output(words[1]);
        say("Removed the snapshot output {}{} from session {}", is_id ? "id " : "", words[1], session_name);
    } else {
        const session::SnapshotOutput& own = control.settings().snapshot_output;
        const xml::Element list = result.add("session").set("name", session_name).add("snapshots");
        if (!own.folder.empty()) add_snapshot(list, own);
        say("The snapshot output of session {}:", session_name);
        say("    {}", own.folder.empty() ? "None" : describe(own));
    }
    return 0;
}

}  // namespace furrow::cli
