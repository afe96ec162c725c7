#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <sstream>

#include "control/programs.hpp"
#include "injection/injection.hpp"
#include "os/clock.hpp"
#include "os/host.hpp"
#include "os/process_status.hpp"
#include "record/recorder.hpp"
#include "session/files/store.hpp"
#include "shm/doorbell.hpp"
#include "text/quantity.hpp"

namespace furrow::record {
namespace {

namespace fs = std::filesystem;

sigset_t set_of(std::initializer_list<int> numbers) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : numbers) sigaddset(&signals, number);
    return signals;
}

/// Under nohup, SIGHUP is none of them.
sigset_t ending_signals() {
    struct sigaction hang_up {};
    sigaction(SIGHUP, nullptr, &hang_up);
    return set_of({SIGINT, SIGTERM, SIGQUIT, hang_up.sa_handler == SIG_IGN ? SIGTERM : SIGHUP});
}

/// Throws unless it is a process that the caller may record.
os::ProcessStatus check_process(pid_t id) {
    os::ProcessStatus status(id);
    if (status.number("Threads") <= (status.is_alive() ? 0 : 1))
        throw Error(fmt::format("there is no process {}", id));
    if (status.number("Tgid") != static_cast<uint64_t>(id))
        throw Error(fmt::format("{} is a thread; use --pid={} for its process", id, status.number("Tgid")));
    if (geteuid() != 0 &&
        !std::ranges::all_of(status.numbers("Uid"), [](uint64_t user) { return user == geteuid(); }))
        throw Error(fmt::format("process {} is another user's; only root may attach to it", id),
                    ErrorCode::no_permission);
    if (status.is_alive() && status.number("VmSize") == 0)
        throw Error(fmt::format("process {} is a thread of the kernel", id));
    return status;
}

bool has_mapped(pid_t process, const std::string& text) {
    return std::ranges::any_of(os::threads_of(process), [&, has_read = false](pid_t thread) mutable {
        std::string maps;
        if (!has_read) std::getline(std::ifstream(fmt::format("/proc/{}/maps", thread)), maps, '\0');
        has_read = has_read || !maps.empty();
        return maps.find(text) != maps.npos;
    });
}

/// Puts a recording's sessions where the programs look that wait for sessions. That takes no ptrace().
class Invitation final : public injection::Injection {
public:
    explicit Invitation(const Recorder& recorder)
        : run_directory_(recorder.run_directory()), folder_(session::open_sessions_folder(run_directory_)) {
        std::istringstream sessions(recorder.sessions());
        for (std::string session; std::getline(sessions, session, ':');) {
            links_.push_back(folder_.path() /
                             fmt::format("{}{}", session::invitation_prefix, os::random_number()));
            fs::create_directory_symlink(session, links_.back());
        }
        // Its warnings are of other programs too.
        control::ring_and_wait(run_directory_);
    }
    ~Invitation() override { withdraw(); }

    std::vector<std::string> finish() override { return {}; }

private:
    // After the session has stopped, or the programs would stay in it.
    void withdraw() noexcept {
        std::error_code ignored;
        for (const fs::path& link : links_) fs::remove(link, ignored);
        try {
            control::ring_doorbells(run_directory_);
        } catch (const Error&) {
            // They leave at the next ring.
        }
    }

    const os::Directory& run_directory_;
    os::Directory folder_;
    std::vector<fs::path> links_;
};

bool needs_libraries(const RecordingRequest& request) {
    return std::ranges::any_of(request.helpers,
                               [](const Helper& helper) { return helper.option != profile_helper.option; });
}

std::unique_ptr<injection::Injection> inject(const RecordingRequest& request, const Recorder& recorder,
                                             bool has_tracepoints) {
    const fs::path folder = os::installation_prefix() / "lib/furrow/lttng/lib";
    injection::AttachmentRequest attachment{
        request.process,
        request.hooks,
        folder / hook_helper.library,
        {},
        request.memory_sampling,
        recorder.sessions(),
        has_tracepoints || request.profile_rate != 0 || request.hooks.has_instrumented,
        recorder.channel_for_running_calls()};
    for (const Helper& helper : request.helpers) {
        if (helper.option == profile_helper.option || helper.library == hook_helper.library) continue;
        attachment.helpers.push_back(folder / helper.library);
        attachment.records_more = true;
        if (helper.option == memory_helper.option) attachment.selection.detours_allocator = true;
    }
    return injection::attach(recorder.folder(), attachment);
}

/// Null if the profile is all there is to record.
std::unique_ptr<injection::Injection> reach(const RecordingRequest& request, const Recorder& recorder) {
    const pid_t id = request.process;
    const bool is_listening = os::thread_named(id, shm::listener_name).has_value();
    // An earlier attachment leaves the runtime too, but with the hooks.
    const bool has_tracepoints =
        is_listening || (has_mapped(id, "/libfurrow.so") && !has_mapped(id, "/libfurrow-hooks.so"));
    if (needs_libraries(request)) return inject(request, recorder, has_tracepoints);
    if (is_listening) {
        auto invitation = std::make_unique<Invitation>(recorder);
        if (has_mapped(id, recorder.folder().path().filename())) return invitation;
    }
    if (request.profile_rate != 0 && !has_tracepoints) return nullptr;
    if (has_mapped(id, "/libfurrow.so")) return inject(request, recorder, true);
    throw Error(fmt::format(
        "process {} has no tracepoints that Furrow can reach; say what to record with --call, --probe, "
        "--memory, --locks or --profile",
        id));
}

/// Returns false if the process has ended first.
bool wait_for_end(const RecordingRequest& request, const std::atomic<bool>& has_failed) {
    // It stays this process's, whoever gets the number next.
    const os::Descriptor status(
        open(fmt::format("/proc/{}/status", request.process).c_str(), O_RDONLY | O_CLOEXEC));
    const sigset_t signals = ending_signals();
    const uint64_t start = os::monotonic_now();
    for (uint64_t passed = 0; passed < request.duration.value_or(UINT64_MAX) && !has_failed;
         passed = os::monotonic_now() - start) {
        const timespec pause{0, static_cast<long>(std::min(request.duration.value_or(UINT64_MAX) - passed,
                                                           100 * os::millisecond))};
        if (sigtimedwait(&signals, nullptr, &pause) > 0) break;
        const os::ProcessStatus now(request.process);
        if (char letter = 0;
            pread(status.get(), &letter, 1, 0) != 1 || (!now.is_alive() && now.number("Threads") <= 1))
            return false;
    }
    return true;
}

}  // namespace

Recording record_process(const RecordingRequest& request) {
    const os::ProcessStatus status = check_process(request.process);
    std::string name = status.text("Name");
    std::ranges::replace(name, '/', '-');
    const std::vector<uint64_t> own_ids = status.numbers("NSpid");
    // Any program can find an invitation.
    const pid_t only_process = needs_libraries(request) ? 0
                               : own_ids.empty()        ? request.process
                                                        : static_cast<pid_t>(own_ids.back());
    Recorder recorder(request, name, only_process);
    std::vector<std::string> warnings;
    if (sampler::Sampler* sampler = recorder.sampler()) {
        if (sampler->refusal() != 0)
            warnings.emplace_back(
                "the kernel refuses perf_event_open, so the profile has waits but no samples; 'furrow "
                "doctor' says more");
        sampler->follow_process(request.process);
    }

    // On a thread of its own, since the program may wait for the collector meanwhile. Both flags are
    // sequentially consistent, and on no path that matters for speed.
    std::atomic<bool> has_failed{false};
    std::atomic<bool> is_over{false};
    std::unique_ptr<injection::Injection> injection;
    std::promise<void> reached;
    std::future<void> outcome = reached.get_future();
    const std::jthread attendant([&] {
        try {
            injection = reach(request, recorder);
        } catch (...) {
            reached.set_exception(std::current_exception());
            is_over = true;
            return recorder.collector().wake();
        }
        reached.set_value();
        request.say(fmt::format(
            "recording process {} ({}) {}", request.process, name,
            request.duration ? "for " + text::format_duration(*request.duration) : "until Ctrl-C"));
        if (!wait_for_end(request, has_failed)) request.say("the process has ended");
        if (injection) std::ranges::move(injection->finish(), std::back_inserter(warnings));
        is_over = true;
        recorder.collector().wake();
    });
    // A failure leaves no trace, so collecting starts only when the program may have filled its buffers.
    while (outcome.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        if (has_mapped(request.process, recorder.folder().path().filename())) break;
    }
    if (outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready) outcome.get();
    recorder.keep_output();
    has_failed = !recorder.run([&] { return is_over.load(); });
    while (!is_over) os::sleep_for(os::millisecond);
    if (outcome.valid()) outcome.get();
    return recorder.finish(std::move(warnings), true);
}

void continue_in_guarded_child() {
    sigset_t signals = ending_signals();
    for (const int number : {SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    signal(SIGCHLD, SIG_DFL);
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) throw SystemError("cannot start a process");
    if (child == 0) {
        // Out of reach of the terminal, whose Ctrl-Z would stop it while it holds the program's threads.
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent) _exit(1);
        return;
    }
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int number = sigwaitinfo(&signals, nullptr);
        if (const sigset_t ending = ending_signals(); number > 0 && sigismember(&ending, number) == 1)
            kill(child, SIGTERM);
    }
    _exit(os::exit_status_of(status));
}

}  // namespace furrow::record
