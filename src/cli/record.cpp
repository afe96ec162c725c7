#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/rule_options.hpp"
#include "os/process.hpp"
#include "session/findings.hpp"
#include "session/recording.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

constexpr const char* examples = R"(  furrow record -- ./server --port 8080
  furrow record -e 'shop:*' -x shop:heartbeat --lossless -o /tmp/shop -- ./server
  furrow view)";

void set_buffer_size(session::Channel& channel, const std::string& text) {
    const uint64_t size = text::parse_size(text, "--buffer-size");
    if (size < shm::smallest_lane || size > shm::largest_lane) {
        throw UsageError("--buffer-size: " + text::in_quotes(text) + " is not between 4K and 1G");
    }
    channel.subbuffer_count = 4;
    channel.subbuffer_size = std::bit_ceil(size) / channel.subbuffer_count;
}

std::vector<std::string> choose_contexts(const std::vector<std::string>& asked, bool without_defaults) {
    std::vector<std::string> contexts;
    if (!without_defaults) contexts = {"vpid", "vtid"};
    for (const std::string& name : patterns_of(asked, "--context")) {
        session::check_context(name);
        if (std::find(contexts.begin(), contexts.end(), name) == contexts.end()) contexts.push_back(name);
    }
    return contexts;
}

session::RecordingRequest parse_request(Arguments arguments) {
    session::RecordingRequest request;
    std::optional<std::string> output;
    std::optional<std::string> buffer_size;
    std::optional<std::string> clock;
    std::optional<std::string> format;
    std::vector<std::string> events;
    std::vector<std::string> contexts;
    bool no_context = false;
    bool lossless = false;
    RuleOptions rule_options;

    Options options("record", "Run a command, and record its events and those of its child processes.",
                    examples);
    options.command_line("COMMAND", request.command, "The command and its arguments");
    options.value("-o,--output", "DIR", output, "Default: a new folder under ~/furrow-traces");
    options.repeated("-e,--event", "PATTERN", events,
                     "Record these events, with * for any text; default: all");
    rule_options.add_to(options);
    options.repeated("-t,--context", "NAME", contexts, "Record this with each event, besides vpid and vtid");
    options.flag("--no-context", no_context, "Leave out vpid and vtid");
    options.value("--buffer-size", "SIZE", buffer_size, "For each CPU in use: 4K to 1G; default: 16M");
    options.flag("--lossless", lossless, "Make the program wait while a buffer is full");
    options.value("--trace-format", "FORMAT", format, "ctf-1.8 (default) or ctf-2");
    options.value("--clock", "CLOCK", clock,
                  "monotonic: call clock_gettime() in place of reading the cycle counter");
    options.parse(arguments);

    if (request.command.empty()) throw UsageError("no command to record; try 'furrow record -- ./program'");
    request.output = output;
    request.use_counter = choice("--clock", clock, {"auto", "monotonic"}) == 0;
    request.format = static_cast<ctf::Format>(choice("--trace-format", format, {"ctf-1.8", "ctf-2"}));
    set_buffer_size(request.channel, buffer_size.value_or("16M"));
    request.channel.patience = lossless ? shm::wait_forever : 0;
    request.channel.contexts = choose_contexts(contexts, no_context);
    request.channel.rules =
        rule_options.rules(events.empty() ? std::vector<std::string>{"*"} : patterns_of(events, "--event"));
    request.say = print_note;
    return request;
}

void print_summary(const session::Recording& recording, const session::Channel& channel) {
    const collector::Report& report = recording.report;
    const session::Remedies remedies{
        [](uint64_t size) { return "--buffer-size=" + text::format_size_argument(size); }, "--lossless",
        recording.run_directory};
    if (report.events.empty() && report.tally.lost() == 0) {
        print_warning(
            "no program with Furrow's tracepoints ran; build with the flags of 'pkg-config furrow', or of "
            "'pkg-config lttng-ust' after eval \"$(furrow env)\"");
    } else {
        for (const std::string& sentence : session::explain_idle_rules(report, channel))
            print_warning(sentence);
    }
    for (const std::string& notice : report.notices) print_warning(notice);
    if (recording.left_programs)
        print_warning("some programs were still running; their later events are not recorded");
    for (const std::string& failure : report.failures) print_error(failure);

    print_note(fmt::format("{} kept, {} lost; {} in {}", text::count_of(report.tally.kept, "event"),
                           text::format_count(report.tally.lost()), text::format_size(report.tally.bytes),
                           recording.output.string()));
    for (const std::string& sentence : session::explain_losses(report, channel, remedies))
        print_warning(sentence);
    if (report.tally.kept > 0) print_note("next: furrow view " + text::shell_word(recording.output.string()));
}

}  // namespace

int run_record(Arguments arguments) {
    const session::RecordingRequest request = parse_request(arguments);
    try {
        const session::Recording recording = session::record(request);
        print_summary(recording, request.channel);
        return recording.exit_status == 0 && !recording.report.failures.empty() ? 1 : recording.exit_status;
    } catch (const os::LaunchError& error) {
        print_error(error.what());
        return error.exit_status();
    }
}

}  // namespace furrow::cli
