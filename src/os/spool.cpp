#include "os/spool.hpp"

#include <poll.h>

#include <functional>

#include "os/clock.hpp"
#include "os/host.hpp"
#include "os/time_namespace.hpp"

namespace furrow::os {
namespace {

constexpr const char* bell_name = "bell";
/// A message is named TIME-SIZE-RANDOM.message. The sign of dropped ones sorts after all others.
constexpr std::string_view message_suffix = ".message";
constexpr const char* dropped_name = "dropped.message";

Descriptor open_bell(const Directory& folder, int access) {
    return Descriptor(openat(folder.descriptor(), bell_name, access | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
}

bool is_message(const std::string& name) { return name.ends_with(message_suffix) && !name.starts_with('.'); }

}  // namespace

Spool::Spool(Directory folder) : folder_(std::move(folder)) {
    if (mkfifoat(folder_.descriptor(), bell_name, 0600) != 0 && errno != EEXIST)
        fail_to("create", folder_.path(), bell_name);
    bell_ = open_bell(folder_, O_RDWR);
    if (!bell_) fail_to("open", folder_.path(), bell_name);
}

bool Spool::has_receiver(const Directory& folder) { return open_bell(folder, O_WRONLY) || errno != ENXIO; }

// Opened for reading too, so that there is no SIGPIPE. If it is full, the receiver wakes anyway.
void Spool::wake(const Directory& folder) {
    if (const Descriptor bell = open_bell(folder, O_RDWR)) [[maybe_unused]]
        const ssize_t written = write(bell.get(), "", 1);
}

void Spool::post(const Directory& folder, std::string_view message) {
    std::vector<std::string> names = folder.names();
    std::erase_if(names, std::not_fn(is_message));
    uint64_t bytes = 0;
    for (const std::string& name : names)
        bytes += std::strtoull(name.c_str() + (name.find('-') + 1), nullptr, 10);
    if (message.empty() || names.size() >= max_messages || bytes >= max_bytes) {
        folder.open(dropped_name, O_WRONLY | O_CREAT, 0600);
    } else {
        std::string name = std::to_string(host_monotonic_now());
        name.insert(0, 20 - name.size(), '0');
        name += "-" + std::to_string(message.size()) + "-" + std::to_string(random_number());
        folder.replace(name.append(message_suffix), message, 0600);
    }
    wake(folder);
}

std::vector<std::string> Spool::take() const {
    for (char rings[256]; read(bell_.get(), rings, sizeof rings) > 0;) continue;
    std::vector<std::string> messages;
    for (const std::string& name : folder_.names()) {
        const File file = is_message(name) ? folder_.open_if_present(name, O_RDONLY) : File();
        if (!file) continue;
        messages.push_back(file.read_all());
        folder_.remove(name);
    }
    return messages;
}

bool Spool::wait(uint64_t nanoseconds) const {
    pollfd bell{bell_.get(), POLLIN, 0};
    const timespec timeout = to_timespec(nanoseconds);
    return ppoll(&bell, 1, &timeout, nullptr) >= 0;
}

}  // namespace furrow::os
