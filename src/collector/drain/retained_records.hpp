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

    /// The writers that have exited. Only processes of our own PID namespace can be checked.
    std::set<pid_t> ended_processes() const;
    void leave_out(const std::set<pid_t>& processes);

    /// The channel's records in time order, in a spare lane's format. Only their sizes have been checked.
    std::vector<std::string_view> of_channel(uint32_t channel) const;
    size_t size() const noexcept { return bytes_.size(); }

private:
    struct Record {
        uint64_t time;
        size_t offset;
        uint32_t size;
        uint32_t channel;
        /// 0 if the writer is in another PID namespace.
        pid_t process;
    };

    std::string bytes_;
    std::vector<Record> records_;
};

}  // namespace furrow::collector
