#include "cli/commands.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "cli/trace_options.hpp"
#include "os/host.hpp"
#include "relay/address.hpp"
#include "relay/local.hpp"
#include "session/files/current.hpp"
#include "session/files/run_directory.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

void warn_if_closed_to_others(std::filesystem::path folder) {
    using std::filesystem::perms;
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
        if ((status(folder).permissions() & perms::others_exec) == perms::none)
            return print_warning("other users cannot enter " + folder.string() +
                                 ", so their programs will not be recorded");
    }
}

uint32_t parse_live_timer(const std::string& text) {
    const uint64_t microseconds = text.empty() ? 1'000'000 : text::parse_microseconds(text, "--live");
    if (microseconds == 0 || microseconds > UINT32_MAX)
        throw UsageError("--live: the time is from 1us to 71m");
    return static_cast<uint32_t>(microseconds);
}

/// As in LTTng, a time can also follow --live after a space. A word that is none is the session's name.
Words with_live_timer_attached(Arguments arguments) {
    Words words;
    for (const std::string& word : arguments) {
        try {
            if (!words.empty() && words.back() == "--live" &&
                text::parse_microseconds(word, "--live") != UINT64_MAX) {
                words.back() += "=" + word;
                continue;
            }
        } catch (const UsageError&) {
            // It stays a word of its own.
        }
        words.push_back(word);
    }
    return words;
}

}  // namespace

int run_create(Arguments arguments) {
    control::NewSession request{.group = invocation.group};
    std::optional<std::string> output;
    std::optional<std::string> url;
    std::optional<std::string> buffer_folder;
    std::optional<std::string> live;
    std::optional<std::string> profile;
    bool no_output = false;
    bool no_context = false;
    RelayOptions relay_options;
    TraceOptions trace_options;
    Options options(
        "create", "Create a session, and make it the current one.",
        "  furrow create web -o traces/web\n  furrow create recorder --snapshot --shm-path buffers");
    options.operand("SESSION", request.name, "Its name; default: auto-DATE-TIME");
    options.value("-o,--output", "DIR", output, "Default: a new folder under ~/furrow-traces");
    options.value("-U,--set-url", "URL", url,
                  "file://DIR, or net://HOST[:CONTROL_PORT[:DATA_PORT]][/PATH] to stream to an lttng-relayd");
    relay_options.add_to(options);
    options.attached_value("--live", "TIME", live,
                           "Let the relay's viewers follow, at most this far behind; default: 1s");
    options.flag("--no-output", no_output, "Write no trace");
    options.flag("--snapshot", request.takes_snapshots,
                 "Keep the latest events in memory, for 'snapshot record'");
    options.value("--shm-path", "DIR", buffer_folder,
                  "Keep the buffers here, for 'furrow recover' after a crash");
    if (!invocation.is_lttng()) {
        options.flag("--no-context", no_context, "Leave vpid and vtid out of its channels");
        options.attached_value("--profile", "HZ", profile,
                               "Also record where its programs' threads run, wait and are preempted");
        options.exclude("--profile", {"--no-context", "--live"});
    }
    trace_options.add_to(options);
    options.exclude("--no-output", {"--output", "--set-url", "--ctrl-url", "--data-url"});
    options.exclude("--output", {"--set-url", "--ctrl-url", "--data-url"});
    options.exclude("--set-url", {"--ctrl-url", "--data-url"});
    options.parse(with_live_timer_attached(arguments));

    const std::optional<std::string> ports = relay_options.output();
    if (output || url || ports) request.output = output_of_url(output ? *output : url ? *url : *ports);
    if (profile) request.profile_rate = session::parse_profile_rate(*profile);
    if (live) request.live_timer = parse_live_timer(*live);
    if (live && !request.output && !no_output && !request.takes_snapshots) {
        relay::ensure_local_relay(invocation.relay_program.value_or("lttng-relayd"));
        request.output = relay::Address().url();
    }
    request.has_output = !no_output;
    if (request.has_output && !request.output)
        request.default_parent =
            os::folder_to_write_at_home(invocation.is_lttng() ? "lttng-traces" : "furrow-traces");
    request.buffer_folder = buffer_folder;
    request.is_native = !invocation.is_lttng();
    if (request.is_native && !no_context) request.contexts = session::default_contexts;
    request.format = trace_options.format(
        session::prefers_ctf_2(session::open_run_directory()) ? ctf::Format::ctf_2 : ctf::Format::ctf_1_8);
    request.use_counter = trace_options.uses_counter();

    control::Control control(control::create_session(request));
    try {
        control.ensure_collector();
        session::set_current_session(control.entry().name, invocation.is_lttng());
    } catch (const Error&) {
        session::remove_session(control.entry());
        throw;
    }
    const session::Settings& settings = control.settings();
    xml::add_session(invocation.output, control.entry().name, settings, false);
    say(parsed::session_created,
        settings.takes_snapshots ? "Snapshot session"
        : live                   ? "Live session"
                                 : "Session",
        control.entry().name);
    if (!settings.output.empty()) say(parsed::trace_output, settings.output);
    if (live) say("Live viewers get each event within {} us", settings.live_timer);
    if (!settings.snapshot_output.folder.empty())
        say(parsed::snapshot_output, settings.snapshot_output.folder);
    if (settings.takes_snapshots) say("Its channels overwrite their oldest events by default.");
    if (buffer_folder) {
        const std::filesystem::path buffers = std::filesystem::canonical(control.entry().path());
        say("Its buffers are in {}", buffers.string());
        if (geteuid() == 0) warn_if_closed_to_others(buffers);
    }
    return 0;
}

int run_set_session(Arguments arguments) {
    SessionChoice choice;
    Options options("set-session", "Choose the session that commands take when they are given none.",
                    "  furrow set-session web");
    choice.add_operand(options);
    options.parse(arguments);
    if (!choice.is_named()) throw UsageError("name a session; 'list' shows them");
    const std::string name = choice.find().name;
    session::set_current_session(name, invocation.is_lttng());
    invocation.output.add("sessions").add("session").set("name", name);
    say("The current session is now {}", name);
    return 0;
}

}  // namespace furrow::cli
