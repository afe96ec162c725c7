#include "io/output.hpp"

#include <poll.h>

#include <csignal>

#include "os/error.hpp"

namespace furrow::io {

Output::Output(const std::optional<std::string>& path, bool is_read_meanwhile) {
    std::signal(SIGPIPE, SIG_IGN);
    if (!path) return;
    file_ = !is_read_meanwhile && os::is_replaceable(*path) ? pending_.emplace(*path).create_file()
                                                            : os::File(*path, O_WRONLY | O_CREAT | O_TRUNC);
    descriptor_ = file_.descriptor();
}

void Output::sync() {
    flush();
    if (pending_ && fdatasync(descriptor_) != 0) os::fail_to("write to", file_.path());
}

void Output::finish() {
    flush();
    if (pending_) pending_->publish();
    pending_.reset();
}

bool Output::is_terminal() const { return isatty(descriptor_) == 1; }

void Output::flush() {
    const std::string_view bytes = buffer_.view();
    buffer_.truncate(0);
    write_all(bytes);
}

void Output::write_through(std::string_view bytes) {
    flush();
    write_all(bytes);
}

void Output::write_all(std::string_view rest) {
    while (is_open_ && !rest.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, rest.data(), rest.size()));
        const int cause = errno;
        if (count >= 0) {
            rest.remove_prefix(static_cast<size_t>(count));
        } else if (cause == EAGAIN) {
            // Another process may have made a shared pipe non-blocking.
            pollfd target{descriptor_, POLLOUT, 0};
            poll(&target, 1, -1);
        } else {
            is_open_ = false;
            if (cause != EPIPE)
                throw SystemError("cannot write to " + (file_ ? file_.path().string() : "standard output"),
                                  cause);
        }
    }
}

void Output::pause(std::chrono::milliseconds time) {
    // With no events asked for, only an error or a hang-up ends the wait.
    pollfd target{descriptor_, 0, 0};
    if (poll(&target, 1, static_cast<int>(time.count())) > 0) is_open_ = false;
}

bool Output::has_colour(Colour choice) const {
    if (choice != Colour::automatic || !is_terminal()) return choice == Colour::always;
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return (refusal == nullptr || *refusal == '\0') && terminal != nullptr &&
           std::string_view(terminal) != "dumb";
}

}  // namespace furrow::io
