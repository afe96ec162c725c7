#include "triggers/notifications.hpp"

#include "os/error.hpp"
#include "session/model/codec.hpp"

namespace furrow::triggers {
namespace {

constexpr const char* newer = "notifications";
constexpr const char* older = "notifications.old";
constexpr uint64_t largest_file = 1U << 20U;

}  // namespace

void append_notification(const os::Directory& trigger, const Notification& notification) {
    if (const auto about = trigger.status(newer);
        about && static_cast<uint64_t>(about->st_size) > largest_file) {
        trigger.remove(older);
        trigger.move(newer, trigger, older);
    }
    trigger.open(newer, O_WRONLY | O_CREAT | O_APPEND, 0600).write(session::encode(notification) + "\n");
}

NotificationReader::NotificationReader(os::Directory trigger) : folder_(std::move(trigger)) {}

void NotificationReader::read_rest(std::vector<Notification>& found) {
    if (!file_) return;
    std::string text(file_.size() - std::min(offset_, file_.size()), '\0');
    text.resize(file_.read_at(offset_, text.data(), text.size()));
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
        offset_ += end + 1 - start;
        try {
            auto notification =
                session::decode<Notification>(std::string_view(text).substr(start, end - start));
            if (notification.serial <= last_serial_) continue;
            last_serial_ = notification.serial;
            found.push_back(std::move(notification));
        } catch (const Error&) {
            // A full file system has cut it short. The gap in the serials tells of it.
        }
    }
}

std::vector<Notification> NotificationReader::read() {
    std::vector<Notification> found;
    os::File latest = folder_.open_if_present(newer, O_RDONLY);
    read_rest(found);
    if (!latest || (file_ && latest.status().st_ino == file_.status().st_ino)) return found;
    for (os::File& next : std::array{folder_.open_if_present(older, O_RDONLY), std::move(latest)}) {
        file_ = std::move(next);
        offset_ = 0;
        read_rest(found);
    }
    return found;
}

}  // namespace furrow::triggers
