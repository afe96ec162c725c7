#pragma once

#include <memory>

#include "collector/sinks/checkpoint.hpp"
#include "collector/sinks/trace_sink.hpp"

namespace furrow::collector {

enum class Medium { disk, network };

/// The connection to a sink. The defaults suit a folder, which is always open; a relay's connection can be
/// slow, break and come back. Only the collector's own thread uses it.
class Link {
public:
    virtual ~Link() = default;

    /// Connects if need be, and waits a few seconds for that. Throws an Error if it cannot.
    virtual void open() {}
    /// Call before each round. If `is_needed`, connects in the background. Returns true for a new connection,
    /// which starts a new chunk with no traces. `bytes` is the total written so far.
    virtual bool tend(bool /*is_needed*/, uint64_t /*bytes*/) { return false; }
    virtual bool is_open() const { return true; }
    /// Renews the short timeout within which packet writers may wait for space. Returns false if waiting is
    /// useless: this sink never blocks, or the relay has accepted nothing for seconds.
    virtual bool allow_waiting() { return false; }
    /// Waits until all that was sent is acknowledged, and returns whether it is. Gives up after
    /// `nanoseconds`, or when the relay stops making progress.
    virtual bool wait_for_acknowledgement(uint64_t /*nanoseconds*/ = UINT64_MAX) { return true; }

    /// A sentence on why nothing gets through; empty if all is well.
    virtual std::string trouble() const { return ""; }
    /// A sentence on where the traces went on after a break; empty if there was none.
    virtual std::string history() const { return ""; }
    /// Selects the advice that users get with a loss.
    virtual bool is_live() const { return false; }
    /// Shows live viewers the streams that have begun since the last call, all at once.
    virtual void publish_streams() {}
    virtual Medium medium() const { return Medium::disk; }
};

/// Where a session's traces go, a chunk at a time. Its methods throw an Error if they cannot do their work.
class Sink : public Link {
public:
    virtual bool keeps_anything() const noexcept { return true; }

    /// The returned trace must not outlive the sink.
    virtual std::unique_ptr<TraceSink> make_trace(const std::string& subfolder) = 0;
    virtual bool has_trace(const std::string& subfolder) const = 0;

    /// Archives the current chunk, returns where it is now, and begins the next. `bytes` is the total so far.
    virtual std::string rotate(uint64_t bytes) = 0;
    /// Throws if delete_current() would be refused.
    virtual void prepare_to_delete() {}
    virtual void delete_current() = 0;
    /// Ends the last chunk. Returns its archive, if there have been rotations and it holds anything.
    virtual std::string finish(uint64_t bytes) = 0;
};

}  // namespace furrow::collector
