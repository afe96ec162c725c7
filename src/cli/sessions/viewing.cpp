#include <algorithm>
#include <iterator>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "control/leftovers.hpp"
#include "control/snapshots.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "relay/address.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* viewer_help =
    "Run this, with the trace's folder as its last argument; default: furrow view";

/// In a process of its own, since a closed pipe ends it.
int view_with(const std::optional<std::string>& viewer, const std::string& trace) {
    std::vector<std::string> command{os::installation_prefix() / "bin" / "furrow", "view"};
    if (relay::is_url(trace)) command = {"babeltrace2", "--input-format=lttng-live"};
    if (viewer) {
        std::istringstream words(*viewer);
        command.assign(std::istream_iterator<std::string>(words), {});
        if (command.empty()) throw UsageError("--viewer: the command is empty");
    }
    command.push_back(relay::is_url(trace) ? trace : fs::absolute(trace).string());
    return os::run_to_end(command);
}

/// At the relay's default port for them, which no session knows.
std::string url_for_viewers(const session::Settings& settings, const std::string& output) {
    if (settings.live_timer == 0) throw Error("the trace is not here, but with the relay at " + output);
    return fmt::format("net://{}/host/{}/{}", relay::Address::parse(output).host, settings.trace.host,
                       settings.trace.name);
}

class TemporaryFolder {
public:
    TemporaryFolder() : path_(fs::temp_directory_path() / "furrow-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) throw SystemError("cannot create " + path_);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    fs::path path() const { return path_; }

private:
    std::string path_;
};

int recover_into(const std::vector<fs::path>& sessions, const fs::path& output, bool tells) {
    int status = 0;
    for (size_t index = 0; const control::Snapshot& snapshot : control::recover(sessions, output)) {
        const collector::Tally tally = snapshot.report.total();
        if (tells) {
            print_note(fmt::format("{} recovered from {} to {}", text::count_of(tally.kept, "event"),
                                   sessions[index++].string(), snapshot.folder.string()));
        }
        if (tally.lost() > 0)
            print_warning(text::count_of(tally.lost(), "event") + " had been lost or damaged");
        for (const std::string& notice : snapshot.report.notices) print_warning(notice);
        for (const std::string& failure : snapshot.report.failures) print_error(failure);
        if (!snapshot.report.failures.empty()) status = 1;
    }
    return status;
}

}  // namespace

int run_view_session(Arguments arguments) {
    SessionChoice choice;
    std::optional<std::string> trace;
    std::optional<std::string> viewer;
    Options options("view", "Print what a session has recorded.", "  lttng view web --viewer babeltrace2");
    choice.add_operand(options);
    options.value("-t,--trace-path", "DIR", trace, "This trace, in place of a session's");
    options.value("-e,--viewer", "PROGRAM", viewer, viewer_help);
    options.parse(arguments);
    if (!trace) {
        control::Control control = choice.open();
        // It has the collector write out what it holds.
        control.report();
        const session::Settings& settings = control.settings();
        trace = settings.takes_snapshots ? settings.snapshot_output.folder : settings.output;
        if (trace->empty()) throw Error("the session " + control.entry().name + " has no output");
        if (relay::is_url(*trace)) trace = url_for_viewers(settings, *trace);
    }
    return view_with(viewer, *trace);
}

bool is_about_session(Arguments view_arguments) {
    for (size_t index = 0; index < view_arguments.size(); ++index) {
        const std::string& word = view_arguments[index];
        // To babeltrace2, -t is a range of time.
        std::error_code ignored;
        const bool names_trace = word == "-t" && index + 1 < view_arguments.size() &&
                                 (view_arguments[index + 1].find(',') == std::string::npos ||
                                  fs::exists(view_arguments[index + 1], ignored));
        if (names_trace || word.starts_with("--trace-path") || word.starts_with("--viewer")) return true;
    }
    if (std::error_code ignored; view_arguments.size() != 1 || fs::exists(view_arguments[0], ignored))
        return false;
    const std::vector<session::SessionEntry> entries = session::list_sessions();
    return std::ranges::find(entries, view_arguments[0], &session::SessionEntry::name) != entries.end();
}

int run_recover(Arguments arguments) {
    std::optional<std::string> folder;
    std::optional<std::string> output;
    std::optional<std::string> viewer;
    bool is_verbose = false;
    Options options(invocation.is_lttng() ? "" : "recover",
                    "Print or extract the events in buffers that a crash has left.",
                    "  furrow recover --extract last-moments buffers");
    options.operand("SHMDIR", folder, "The folder of --shm-path; default: those of killed recordings");
    options.value("-x,--extract", "DIR", output, "Write the trace here, and print no events");
    options.value("-e,--viewer", "PROGRAM", viewer, viewer_help);
    options.flag("-v,--verbose", is_verbose, "Say what was recovered from where");
    options.exclude("--extract", {"--viewer"});
    options.parse(arguments);
    const std::vector<fs::path> sessions = control::find_buffers(folder);
    if (output) {
        const int status = recover_into(sessions, *output, is_verbose || !invocation.is_lttng());
        for (const fs::path& recording : status == 0 && !folder ? sessions : std::vector<fs::path>()) {
            if (const auto trace = control::end_killed_recording(recording, true))
                print_note("also completed the recording's own trace, " + trace->string());
        }
        return status;
    }
    const TemporaryFolder scratch;
    const int status = recover_into(sessions, scratch.path(), is_verbose);
    return std::max(status, view_with(viewer, scratch.path()));
}

}  // namespace furrow::cli
