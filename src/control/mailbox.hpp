#pragma once

#include <optional>

#include "collector/drain/tally.hpp"
#include "control/diagnostics.hpp"
#include "os/directory.hpp"

namespace furrow::control {

/// What only the collector can do.
struct Request {
    enum class Kind {
        none,
        report,
        start,
        stop,
        rotate,
        clear,
        regenerate_metadata,
        dump_state,
        snapshot,
        number_snapshot,
        finish,
        /// Only `rings_doorbells`.
        ring
    };

    Kind kind = Kind::none;
    /// For a snapshot, in place of its output's; empty or 0 to keep those.
    std::string name = {};
    uint64_t max_bytes = 0;
    /// For a member of the tracing group, who cannot reach the doorbells of other users.
    bool rings_doorbells = false;
    /// Random.
    uint64_t serial = 0;
};

struct Reply {
    uint64_t serial = 0;
    /// False while the collector is at work on the request.
    bool is_done = false;
    /// Empty if it succeeded.
    std::string error = {};
    /// Of an archive or a snapshot; at a first start, where an earlier trace was moved to.
    std::string folder = {};
    /// What a command needs to write a snapshot itself.
    uint64_t number = 0;
    int64_t epoch_offset = 0;
    /// By the channel's number. These two only answer `report`, `stop`, `snapshot` and `finish`.
    std::vector<collector::Tally> tallies = {};
    Diagnostics diagnostics = {};
};

/// The files `request` and `reply` of a session. They have their room from the start and are written in
/// place, so that a session can be stopped and destroyed when its buffers have filled the file system.
/// Only the holder of the session's lock makes a request.
class Mailbox {
public:
    /// Members of `group` can make requests too.
    static void create(const os::Directory& session, std::optional<gid_t> group);

    enum class End { command, collector };
    Mailbox(const os::Directory& session, End end);

    /// Empty ones, while the other end is writing.
    Request request() const;
    Reply reply() const;

    void send(const Request& request) const;
    void send(const Reply& reply) const;

private:
    os::File request_;
    os::File reply_;
};

}  // namespace furrow::control
