#pragma once

#include <set>
#include <string>
#include <vector>

#include "os/file.hpp"

namespace furrow::collector {

/// The copies that programs have kept of the events which say what is loaded where. Without them the
/// addresses in a snapshot, or in any chunk but the first, would mean nothing.
class RetainedRecords {
public:
    /// `file` may be closed. What is damaged is left out.
    explicit RetainedRecords(const os::File& file);

    /// Those of this PID namespace; of others it cannot be told.
    std::set<pid_t> ended_processes() const;
    void leave_out(const std::set<pid_t>& processes);

    /// By time, and laid out as on a spare lane. Nothing but their sizes has been checked.
    std::vector<std::string_view> of_channel(uint32_t channel) const;
    size_t size() const noexcept { return bytes_.size(); }

private:
    struct Record {
        uint64_t time;
        size_t offset;
        uint32_t size;
        uint32_t channel;
        /// 0 in another namespace.
        pid_t process;
    };

    std::string bytes_;
    std::vector<Record> records_;
};

}  // namespace furrow::collector
