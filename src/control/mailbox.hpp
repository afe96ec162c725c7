#pragma once

#include <optional>

#include "collector/drain/tally.hpp"
#include "control/diagnostics.hpp"
#include "os/directory.hpp"

namespace furrow::control {

/// Work that a command asks the collector to do.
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
        /// Does nothing beyond what `rings_doorbells` asks for.
        ring,
        reclaim,
        /// After a first start that has failed: deletes the buffers, and ends the collector.
        start_over,
        /// After a start, once programs have joined: starts the sampler.
        profile
    };

    Kind kind = Kind::none;
    /// These override the snapshot output's name and size limit, unless they are empty or 0.
    std::string name = {};
    uint64_t max_bytes = 0;
    /// Which channel's memory to reclaim, and from what age in microseconds.
    uint32_t channel = 0;
    uint64_t age = 0;
    /// Asks the collector to ring for a member of the tracing group, who cannot reach other users' doorbells.
    bool rings_doorbells = false;
    /// A random number that pairs the request with its reply.
    uint64_t serial = 0;
};

struct Reply {
    uint64_t serial = 0;
    /// False while the collector is at work on the request.
    bool is_done = false;
    /// Empty if the request succeeded.
    std::string error = {};
    /// The folder of the archive or snapshot; at a first start, where an earlier trace was moved to.
    std::string folder = {};
    /// The snapshot's number and the clock's offset, for a command that writes a snapshot itself. The
    /// first is also the bytes that were reclaimed.
    uint64_t number = 0;
    int64_t epoch_offset = 0;
    /// The tallies are indexed by channel. Only `report`, `stop`, `snapshot` and `finish` fill these two.
    std::vector<collector::Tally> tallies = {};
    Diagnostics diagnostics = {};
};

/// The files `request` and `reply` of a session. They are preallocated and written in place, so that a
/// session can be stopped and destroyed when its buffers have filled the file system. Only the holder of the
/// session's lock makes a request.
class Mailbox {
public:
    /// Members of `group` can make requests too.
    static void create(const os::Directory& session, std::optional<gid_t> group);

    enum class End { command, collector };
    Mailbox(const os::Directory& session, End end);

    /// Both return an empty message while the other end is in the middle of a write.
    Request request() const;
    Reply reply() const;

    void send(const Request& request) const;
    void send(const Reply& reply) const;

private:
    os::File request_;
    os::File reply_;
};

}  // namespace furrow::control
