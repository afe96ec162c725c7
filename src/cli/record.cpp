#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/hook_options.hpp"
#include "cli/messages.hpp"
#include "cli/rule_options.hpp"
#include "cli/trace_options.hpp"
#include "control/diagnostics.hpp"
#include "control/leftovers.hpp"
#include "filter/compiler.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"
#include "record/recording.hpp"
#include "report/printing.hpp"
#include "session/model/contexts.hpp"
#include "session/model/implied_rules.hpp"
#include "shm/heap_values.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

void clear_up() {
    control::remove_idle_run_directories();
    try {
        for (const std::filesystem::path& recording : control::killed_recordings()) {
            if (const auto trace = control::end_killed_recording(recording, false))
                print_note("completed " + trace->string() + ", whose recording had been killed");
        }
        if (const size_t count = control::killed_recordings().size(); count > 0) {
            print_warning("buffers are left from " + text::count_of(count, "killed recording") +
                          "; 'furrow recover -x DIR' saves their events and frees the memory");
        }
    } catch (const std::runtime_error& error) {
        print_warning(std::string("cannot complete a killed recording: ") + error.what());
    }
}

constexpr const char* examples = R"(  furrow record -- ./server --port 8080
  furrow record -e 'shop:*' -x shop:heartbeat --lossless -o trace -- ./server
  furrow record --trigger 'shop:reply if micros > 50000' -- ./server
  furrow record --profile -- ./server && furrow report
  furrow record --memory -- ls -l && furrow report)";

uint64_t parse_buffer_size(const std::string& text) {
    const uint64_t size = text::parse_size(text, "--buffer-size");
    if (size < shm::smallest_lane || size > shm::largest_lane) {
        throw UsageError("--buffer-size: " + text::in_quotes(text) + " is not between 4K and 1G");
    }
    return std::bit_ceil(size);
}

uint64_t parse_sampling_interval(const std::string& text) {
    const uint64_t size =
        text.empty() ? shm::usual_sampling_interval : text::parse_size(text, "--sample-memory");
    if (size == 0 || size > shm::longest_sampling_interval)
        throw UsageError("--sample-memory: " + text::in_quotes(text) + " is not between 1 and 1G");
    return size;
}

std::vector<std::string> choose_contexts(const std::vector<std::string>& asked, bool without_defaults) {
    std::vector<std::string> contexts;
    if (!without_defaults) contexts = session::default_contexts;
    for (const std::string& name : patterns_of(asked, "--context")) session::add_context(contexts, name);
    return contexts;
}

std::vector<session::Rule> choose_rules(const std::vector<std::string>& events, const RuleOptions& options,
                                        const record::RecordingRequest& request) {
    const std::vector<record::Helper>& helpers = request.helpers;
    std::vector<std::string> patterns =
        events.empty() ? std::vector<std::string>{"*"} : patterns_of(events, "--event");
    for (const record::Helper& helper : helpers) {
        // With all events too, since its own rule brings those that go with it.
        if (!helper.events.empty()) patterns.emplace_back(helper.events);
    }
    if (!events.empty()) {
        for (const patching::ProbePattern& probe : request.hooks.probes) patterns.push_back(probe.name);
        if (request.hooks.records_arguments)
            patterns.insert(patterns.end(), {"furrow_arguments:*", "furrow_return:*"});
    }
    std::vector<session::Rule> rules = options.rules(patterns);
    // Whatever the filter and the level: a helper's addresses mean nothing without these.
    if (std::ranges::any_of(helpers, &record::Helper::has_addresses)) {
        for (const char* pattern : {"lttng_ust_statedump:*", "lttng_ust_lib:*"})
            rules.push_back({.pattern = pattern, .exclusions = rules[0].exclusions});
    }
    return rules;
}

std::vector<session::Rule> parse_triggers(const std::vector<std::string>& texts) {
    constexpr std::string_view separator = " if ";
    std::vector<session::Rule> rules;
    for (const std::string& text : texts) {
        const size_t end = text.find(separator);
        const std::string filter = end == std::string::npos ? "" : text.substr(end + separator.size());
        if (end != std::string::npos) filter::compile(filter);
        for (const std::string& pattern : session::split_patterns(text.substr(0, end), "--trigger"))
            rules.push_back({.pattern = pattern, .filter = filter});
    }
    return rules;
}

uint64_t parse_duration(const std::string& text) {
    const uint64_t nanoseconds = text::read_nanoseconds(text, os::second).value_or(0);
    if (nanoseconds == 0 || nanoseconds > INT64_MAX / 2)
        throw UsageError("--duration takes a time such as 200ms, 30s or 1h30m, not " + text::in_quotes(text));
    return nanoseconds;
}

uint64_t parse_process(std::string_view text, std::string_view option) {
    const uint64_t id = text::parse_count(text, option, INT32_MAX);
    if (id == 0) throw UsageError("--pid: 0 is no process");
    return id;
}

record::RecordingRequest parse_request(Arguments arguments) {
    record::RecordingRequest request;
    std::optional<std::string> output;
    std::optional<std::string> buffer_size;
    std::vector<std::string> events;
    std::vector<std::string> contexts;
    std::vector<std::string> triggers;
    std::optional<std::string> functions;
    std::optional<std::string> profile;
    std::optional<std::string> memory_sampling;
    bool memory = false;
    bool locks = false;
    bool libraries = false;
    bool roctx = false;
    bool no_context = false;
    bool lossless = false;
    bool discards = false;
    std::optional<uint64_t> process;
    std::optional<std::string> duration;
    HookOptions hook_options;
    RuleOptions rule_options;
    TraceOptions trace_options;

    Options options("record",
                    "Record the events of a command and its child processes, or of a running process.",
                    examples);
    const Completer known_events = [] { return completers::recorded_events({}); };
    options.command_line("PROGRAM", request.command, "The program and its arguments");
    options.number("--pid", "PID", process, parse_process,
                   "Attach to a running process, in place of a command");
    options.value("--duration", "TIME", duration, "End after this long; a command then gets SIGTERM");
    options.value("-o,--output", "DIR", output, "Default: a new folder under ~/furrow-traces");
    options.repeated("-e,--event", "PATTERN", events,
                     "Record these events, with * for any text; default: all", known_events);
    rule_options.add_to(options, known_events);
    options.repeated("-t,--context", "NAME", contexts, "Record this with each event, besides vpid and vtid",
                     session::context_names);
    options.flag("--no-context", no_context, "Leave out vpid and vtid, and the ip that --locks adds");
    options.value("--buffer-size", "SIZE", buffer_size, "For each CPU in use: 4K to 1G; default: 16M");
    options.flag(
        "--lossless", lossless,
        "Make the program wait while a buffer is full; default with --memory, --locks, --functions, --call");
    options.flag("--discard", discards, "Count events as lost while a buffer is full, and never wait");
    options.flag("--flight-recorder", request.channel.overwrite,
                 "Keep only the latest events, and write them at the end");
    options.repeated("--trigger", "'PATTERN [if EXPR]'", triggers,
                     "A flight recorder that also writes its events whenever this one comes", known_events);
    options.attached_value(
        "--profile", "HZ", profile,
        "Also record where each thread runs, waits and is preempted; default: 997 samples a second");
    options.flag("--memory", memory, "Record malloc(), mmap() and their kin, with call stacks");
    options.attached_value("--sample-memory", "SIZE", memory_sampling,
                           "Like --memory, but record only one allocation in each SIZE bytes; default: 512K");
    options.attached_value("--functions", "fast", functions,
                           "Record the calls of code built with -finstrument-functions",
                           [] { return Words{"fast"}; });
    hook_options.add_to(options);
    options.flag("--locks", locks, "Record mutexes, other locks and condition variables");
    options.flag("--libraries", libraries,
                 "Record dlopen() and dlclose(), and the libraries that come and go");
    options.flag("--roctx", roctx, "Supply the ROCTx libraries, and record their annotations");
    trace_options.add_to(options);
    options.exclude("--pid", {"--libraries", "--roctx"});
    options.exclude("--profile", {"--no-context"});
    options.exclude("--lossless", {"--flight-recorder", "--trigger"});
    options.exclude("--discard", {"--lossless", "--flight-recorder", "--trigger"});
    options.parse(arguments);

    if (request.command.empty() && !process)
        throw UsageError("no command to record; try 'furrow record -- ./program'");
    if (!request.command.empty() && process)
        throw UsageError("--pid takes the place of a command; give only one of them");
    request.process = static_cast<pid_t>(process.value_or(0));
    if (duration) request.duration = parse_duration(*duration);
    request.hooks = hook_options.selection(functions);
    request.output = output;
    request.triggers = parse_triggers(triggers);
    request.channel.overwrite = request.channel.overwrite || !triggers.empty();
    request.use_counter = trace_options.uses_counter();
    request.format = trace_options.format();
    if (buffer_size) request.buffer_size = parse_buffer_size(*buffer_size);
    if (memory_sampling) request.memory_sampling = parse_sampling_interval(*memory_sampling);
    memory = memory || memory_sampling;
    // These events come in pairs, and the loss of one falsifies the analysis of all that follow.
    if ((memory || locks || functions || request.hooks.has_calls()) && !discards &&
        !request.channel.overwrite)
        lossless = true;
    request.channel.blocking_timeout = lossless ? shm::wait_forever : 0;
    // A lock's events have no other trace of who called.
    if (locks && !no_context) contexts.emplace_back("ip");
    request.channel.contexts = choose_contexts(contexts, no_context);
    if (functions && !functions->empty()) choice("--functions", functions, {"fast"});
    if (functions)
        request.helpers.push_back(request.hooks.needs_hooks() ? record::limited_function_helper
                                  : functions->empty()        ? record::function_helper
                                                              : record::fast_function_helper);
    if (request.hooks.needs_hooks())
        request.helpers.push_back(request.hooks.has_calls() ? record::hook_helper : record::probe_helper);
    if (memory) request.helpers.push_back(record::memory_helper);
    if (locks) request.helpers.push_back(record::lock_helper);
    if (profile) request.profile_rate = session::parse_profile_rate(*profile);
    if (profile) request.helpers.push_back(record::profile_helper);
    if (libraries) request.helpers.push_back(record::library_helper);
    if (roctx) request.helpers.push_back(record::roctx_helper);
    request.channel.rules = choose_rules(events, rule_options, request);
    if (functions == "fast" && session::reads_field(request.channel.rules[0].filter, "addr"))
        throw UsageError(
            "--filter: with --functions=fast an exit has no addr, and would be dropped; use --functions");
    request.say = print_note;
    return request;
}

/// What a shell would have said. It is silent for the two signals that end a command in the ordinary way.
void print_cause_of_death(int wait_status) {
    const int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    if (number == 0 || number == SIGINT || number == SIGPIPE) return;
    const char* name = sigabbrev_np(number);
    print_note(fmt::format("the command was killed by signal {} ({}{}){}", number,
                           name != nullptr ? fmt::format("SIG{}, ", name) : "", strsignal(number),
                           WCOREDUMP(wait_status) ? ", and dumped core" : ""));
}

void print_summary(const record::Recording& recording, bool is_of_command) {
    print_cause_of_death(recording.wait_status);
    const collector::Tally tally = recording.report.total();
    const auto buffer_size = [](const session::Channel& /*channel*/, uint64_t size) {
        return "--buffer-size=" + text::format_size_argument(size);
    };
    session::Definition definition = recording.definition;
    for (const std::string& warning : recording.warnings) print_warning(warning);
    clear_up();
    if (!control::has_tracepoints(recording.report) && tally.lost() == 0) {
        if (recording.warnings.empty() && is_of_command)
            print_warning(
                "no program with Furrow's tracepoints ran; build with the flags of 'pkg-config furrow', "
                "and let FURROW_SESSION and LD_LIBRARY_PATH through any 'sudo' or 'env -i'");
        definition.channels[0].rules.clear();
    }
    const control::Diagnostics diagnostics =
        control::explain(recording.report, definition, {buffer_size, "--lossless", recording.run_directory});
    for (const std::string& warning : diagnostics.warnings) print_warning(warning);
    if (recording.left_programs)
        print_warning("some programs were still running; their later events are not recorded");
    for (const std::string& failure : diagnostics.failures) print_error(failure);

    if (recording.trigger_matches)
        print_note("--trigger matched " + text::count_of(*recording.trigger_matches, "event"));
    const uint64_t overwritten = tally[collector::Loss::overwritten];
    print_note(
        fmt::format("{} kept, {}{} lost; {} in {}", text::count_of(tally.kept, "event"),
                    overwritten == 0 ? "" : text::format_count(overwritten) + " older ones overwritten, ",
                    text::format_count(tally.lost() - overwritten), text::format_size(tally.bytes),
                    recording.output.string()));
    for (const std::string& loss : diagnostics.losses) print_warning(loss);
    if (tally.kept == 0) return;
    print_note(fmt::format("next: furrow {} {}",
                           report::has_more_than_counts(recording.output) ? "report" : "view",
                           text::shell_word(recording.output.string())));
}

}  // namespace

int run_record(Arguments arguments) {
    const record::RecordingRequest request = parse_request(arguments);
    try {
        if (request.process != 0) record::continue_in_guarded_child();
        const record::Recording recording =
            (request.process != 0 ? record::record_process : record::record_command)(request);
        print_summary(recording, request.process == 0);
        // A shell ends its script at Ctrl-C only if the command that it waits for dies of that.
        if (recording.has_got_sigint && WIFSIGNALED(recording.wait_status) &&
            WTERMSIG(recording.wait_status) == SIGINT)
            os::die_of(SIGINT);
        const int status = os::exit_status_of(recording.wait_status);
        return status == 0 && !recording.report.failures.empty() ? 1 : status;
    } catch (const os::LaunchError& error) {
        print_error(error.what());
        return error.exit_status();
    }
}

}  // namespace furrow::cli
