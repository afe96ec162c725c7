#include "injection/hook_server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "injection/changes.hpp"
#include "os/clock.hpp"
#include "os/process_status.hpp"
#include "remote/permission.hpp"

namespace furrow::injection {
namespace {

/// So that one stopped program does not hold up the others for ever.
constexpr timeval longest_silence{20, 0};

uint64_t receive_answer(int link) {
    uint64_t answer = 0;
    if (TEMP_FAILURE_RETRY(recv(link, &answer, sizeof answer, 0)) != sizeof answer)
        throw LostProcess("it does not answer");
    return answer;
}

/// Its only thread is then in recv(), which is no place that a patch takes.
bool is_alone_and_waiting(pid_t process) {
    const uint64_t deadline = os::monotonic_now() + 5 * os::second;
    for (os::ProcessStatus status(process); status.number("Threads") == 1;
         status = os::ProcessStatus(process)) {
        if (status.state() == 'S') return true;
        if (os::monotonic_now() > deadline) break;
        os::sleep_for(20 * os::microsecond);
    }
    return false;
}

}  // namespace

void require_support(std::string_view /*option*/) {}

std::unique_ptr<Injection> serve_programs(const os::Directory& session, const patching::Selection& selection,
                                          std::optional<uint32_t> channel_for_running_calls) {
    auto server = std::make_unique<HookServer>(session, selection, channel_for_running_calls);
    server->start();
    return server;
}

HookServer::HookServer(const os::Directory& session, const patching::Selection& selection,
                       std::optional<uint32_t> channel_for_running_calls)
    : plans_(selection), socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    // By way of /proc, since the folder's path may be too long for a socket's.
    sockaddr_un address{AF_UNIX, {}};
    fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}",
                     session.descriptor(), shm::hooks::socket_name);
    // Root's command may become another user. The folder keeps out those who do not know its name.
    if (bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        chmod(address.sun_path, geteuid() == 0 ? 0666 : 0600) != 0 || listen(socket_.get(), SOMAXCONN) != 0)
        os::fail_to("listen at", session.path(), shm::hooks::socket_name);
    if (channel_for_running_calls)
        watcher_.emplace(session, *channel_for_running_calls, selection.min_duration);
}

HookServer::~HookServer() { stop(); }

void HookServer::start() {
    thread_ = std::thread([this] { run(); });
    if (watcher_) watcher_->start();
}

void HookServer::stop() {
    shutdown(socket_.get(), SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    socket_ = {};
    watcher_.reset();
}

std::vector<std::string> HookServer::finish() {
    stop();
    return plans_.findings().warnings();
}

void HookServer::run() {
    for (;;) {
        const os::Descriptor link(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!link && errno == EINVAL) return;
        link ? serve(link.get()) : os::sleep_for(os::millisecond);
    }
}

void HookServer::serve(int link) {
    ucred peer{};
    socklen_t size = sizeof peer;
    getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &longest_silence, sizeof longest_silence);
    const RunCommand run = [link](const shm::hooks::Command& command) {
        send(link, &command, sizeof command, MSG_NOSIGNAL);
        return receive_answer(link);
    };
    const std::string name = os::ProcessStatus(peer.pid).text("Name");
    const auto complain = [&](const std::string& reason) {
        if (os::ProcessStatus(peer.pid).is_alive())
            plans_.findings().note(fmt::format("calls and probes of {} are missing: {}", name, reason));
    };
    try {
        receive_answer(link);
        set_limits(plans_.selection(), run);
        const remote::Process process(peer.pid);
        // After its memory has been opened: the peer may have run a set-uid program since it connected.
        const std::vector<uint64_t> users = os::ProcessStatus(peer.pid).numbers("Uid");
        if (users.size() < 2 || users[1] != peer.uid) throw Error("it has changed its user");
        if (os::ProcessStatus(peer.pid).text("x86_Thread_features").find("shstk") != std::string::npos)
            throw Error("it runs with a shadow stack; start it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK");
        // Other threads may load more until the hook in the loader is in place.
        for (bool has_more = true; has_more;) {
            const Preparation preparation = prepare_areas(process, run, plans_);
            if (!preparation.areas.empty())
                (preparation.is_idle || is_alone_and_waiting(peer.pid)
                     ? change_idle_code
                     : change_running_code)(process, preparation, plans_.findings());
            has_more = preparation.has_new_objects && !preparation.is_idle;
        }
    } catch (const SystemError& error) {
        complain(error.number() == EACCES || error.number() == EPERM
                     ? remote::explain_refusal(peer.pid, error.number())
                     : error.what());
    } catch (const std::exception& error) {
        complain(error.what());
    }
}

}  // namespace furrow::injection
