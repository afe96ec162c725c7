#pragma once

#include "os/directory.hpp"
#include "triggers/model/trigger.hpp"

// A trigger's latest notifications, a line each, in two files of its folder. When the newer is full it takes
// the place of the older.
namespace furrow::triggers {

void append_notification(const os::Directory& trigger, const Notification& notification);

class NotificationReader {
public:
    explicit NotificationReader(os::Directory trigger);

    /// Returns the notifications added since the last call, except those that were dropped meanwhile.
    std::vector<Notification> read();
    bool has_trigger() const { return folder_.exists(); }

private:
    void read_rest(std::vector<Notification>& found);

    os::Directory folder_;
    os::File file_;
    uint64_t offset_ = 0;
    uint64_t last_serial_ = 0;
};

}  // namespace furrow::triggers
