#include "agent/port.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>

#include <fstream>
#include <sstream>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "session/files/run_directory.hpp"

namespace furrow::agent {
namespace {

namespace fs = std::filesystem;

constexpr const char* port_file = "agent.port";

/// The owner of the open TCP socket in this state whose ends, as proc_net(5) writes them, end like these.
std::optional<uid_t> owner_of_socket(int state, const std::string& local_end, const std::string& remote_end) {
    for (const char* table : {"/proc/self/net/tcp", "/proc/self/net/tcp6"}) {
        std::ifstream lines(table);
        for (std::string line; std::getline(lines, line);) {
            std::string skipped;
            std::string local;
            std::string remote;
            int its_state = 0;
            uid_t user = 0;
            uint64_t inode = 0;
            std::istringstream words(line);
            words >> skipped >> local >> remote >> std::hex >> its_state >> skipped >> skipped >> skipped >>
                std::dec >> user >> skipped >> inode;
            // A socket that has been closed shows root as its owner, and no inode.
            if (words && inode != 0 && its_state == state && local.ends_with(local_end) &&
                remote.ends_with(remote_end))
                return user;
        }
    }
    return std::nullopt;
}

/// A Java program reaches 127.0.0.1 through an IPv6 socket, whose address then ends the same.
std::string end_of(const sockaddr_in& address) {
    return fmt::format("{:08X}:{:04X}", address.sin_addr.s_addr, ntohs(address.sin_port));
}

sockaddr_in on_loopback(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

/// Java takes the home folder from the user's account, and not from HOME.
fs::path agents_home() {
    if (const std::string chosen = os::environment("LTTNG_HOME"); !chosen.empty())
        return fs::absolute(chosen);
    const passwd* user = getpwuid(geteuid());
    return user != nullptr ? fs::path(user->pw_dir) : fs::absolute(os::home_folder());
}

}  // namespace

Port::Port(uint16_t number) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int yes = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in address = on_loopback(number);
    // If root's server is killed, its file stays. No other user can then take over a port below 1024.
    const bool is_reserved = number == 0 && geteuid() == 0 && bindresvport(socket_.get(), &address) == 0;
    if (!is_reserved) address = on_loopback(number);
    socklen_t size = sizeof address;
    if ((!is_reserved && bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) ||
        listen(socket_.get(), SOMAXCONN) != 0 ||
        getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
        throw SystemError(fmt::format("cannot listen on 127.0.0.1:{}", number));
    number_ = ntohs(address.sin_port);
    publish();
}

Port::~Port() {
    for (const fs::path& file : files_) {
        if (int number = 0; std::ifstream(file) >> number && number == number_) unlink(file.c_str());
    }
}

/// Leaves the file alone if it names a port that is in use, which may be that of LTTng's own daemon.
bool Port::publish_in(const fs::path& folder) {
    if (int other = 0; std::ifstream(folder / port_file) >> other && other != number_) {
        const std::optional<uid_t> owner = owner_of_socket(TCP_LISTEN, fmt::format(":{:04X}", other), "");
        if (owner && (*owner == geteuid() || *owner == 0)) return false;
    }
    os::Directory::make(folder).replace(port_file, std::to_string(number_) + "\n", 0644);
    files_.push_back(folder / port_file);
    return true;
}

void Port::publish() {
    std::vector<fs::path> folders = session::meeting_places();
    const auto is_unset = [](const char* variable) { return os::environment(variable).empty(); };
    if (geteuid() == 0 && is_unset("FURROW_RUNDIR") && is_unset("FURROW_HOME") && is_unset("LTTNG_HOME"))
        folders.emplace_back("/var/run/lttng");
    folders.push_back(agents_home() / ".lttng");
    std::string cause;
    for (const fs::path& folder : folders) {
        try {
            if (!publish_in(folder))
                cause =
                    (folder / port_file).string() + " leads to another server; stop that, or set LTTNG_HOME";
        } catch (const SystemError& error) {
            cause = error.what();
        }
    }
    if (files_.empty()) throw Error(cause);
}

std::optional<Port::Caller> Port::accept() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    os::Descriptor socket(accept4(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size, SOCK_CLOEXEC));
    if (!socket) {
        // Descriptors may be short for a while.
        if (errno != EINVAL) os::sleep_for(10 * os::millisecond);
        return std::nullopt;
    }
    const std::optional<uid_t> user =
        owner_of_socket(TCP_ESTABLISHED, end_of(address), end_of(on_loopback(number_)));
    if (!user || (*user != geteuid() && geteuid() != 0)) return std::nullopt;
    return Caller{std::move(socket), *user};
}

void Port::shut_down() const noexcept { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace furrow::agent
