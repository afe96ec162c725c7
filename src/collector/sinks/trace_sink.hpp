#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "collector/sinks/direct_writes.hpp"
#include "collector/sinks/trace_layout.hpp"
#include "ctf/index.hpp"

namespace furrow::collector {

/// How much of a stream's file, and of its index, is valid.
struct FilePlace {
    uint64_t bytes = 0;
    uint64_t packets = 0;
};

/// A channel's number, and that of one of its streams.
using StreamKey = std::pair<uint32_t, uint32_t>;

struct StreamFile {
    StreamKey stream;
    std::string name;
    /// If both are set, the sink starts a new file at `size_limit` and keeps `count_limit` files.
    uint64_t size_limit = 0;
    uint64_t count_limit = 0;
    /// Whether the packet has been padded for a direct write, and lies in memory that suits one.
    bool is_direct = false;
};

/// The events of a stream that have been sent, but are not known to have arrived.
struct Unacknowledged {
    uint64_t events = 0;
    /// Whether no more acknowledgements can come for these events.
    bool is_final = true;
};

/// One trace: its metadata, streams and indexes. Nothing here throws. A write that fails leaves a trace that
/// decodes, and leaves its reason in failure().
class TraceSink {
public:
    explicit TraceSink(std::string subfolder) : subfolder_(std::move(subfolder)) {}
    virtual ~TraceSink() = default;

    const std::string& subfolder() const noexcept { return subfolder_; }

    /// Makes the next flush rewrite all the metadata, starting with `preamble`, in the chunk that is current
    /// at that flush.
    void start_over(std::string_view preamble);
    void add_metadata(std::string_view text) { declarations_ += wrapped(text); }
    /// Call before any metadata is added: each part then goes into a packet of the trace with this UUID.
    void use_packets(const ctf::Uuid& uuid) { packet_uuid_ = uuid; }
    /// The next rewriting is to happen even if the metadata has not changed.
    virtual void distrust_metadata() {}
    size_t metadata_size() const noexcept { return preamble_.size() + declarations_.size(); }
    /// The first call replaces what an earlier collector wrote. Packets are refused until a call succeeds.
    virtual void flush_metadata() = 0;

    void note_failure(const std::string& failure);
    /// The first failure noted; empty if there was none.
    std::string failure() const;

    // Several threads may call the methods below at once, provided that they use different streams.

    /// Appends a packet, which starts with its PacketHeader, and advances `place`.
    virtual bool append(const StreamFile& file, FilePlace& place, std::string_view packet,
                        uint64_t events) = 0;

    // For sinks whose files can change after they were written, through the collector or the user.

    /// Whether a packet of `size` bytes should be padded and written as DirectWrites does.
    virtual bool wants_direct_write(size_t /*size*/) { return false; }
    virtual bool was_deleted() const noexcept { return false; }
    /// Whether the file still reaches up to `place`.
    virtual bool holds(const std::string& /*file*/, FilePlace /*place*/) const { return true; }
    /// Drops what an earlier collector wrote after its last checkpoint.
    virtual void cut_back(const std::string& /*file*/, FilePlace /*place*/) {}
    /// Overwrites the discarded count in the last packet, which works even on a full disk.
    virtual bool amend_discarded(const std::string& /*file*/, FilePlace /*place*/, uint64_t /*discarded*/) {
        return false;
    }

    // For sinks on another machine, where data may have to wait and may not arrive.

    /// Whether the sink itself reuses a stream's files, given a StreamFile with both limits.
    virtual bool reuses_files() const noexcept { return false; }
    /// The number of a stream's first packet once its files have been deleted. It would have been `next`.
    virtual uint64_t number_after_clearing(uint64_t /*next*/) const noexcept { return 0; }
    /// How many of a packet's events are still to be acknowledged when append() has returned.
    virtual uint64_t awaiting_acknowledgement(uint64_t /*events*/) const noexcept { return 0; }
    /// Returns false if the sink has no space yet, so that the events should stay in their lane.
    virtual bool wait_for_space() { return true; }
    virtual Unacknowledged unacknowledged(StreamKey /*stream*/) { return {}; }
    /// Tells live viewers that no event before `time` is still to come.
    virtual void tell_quiet(StreamKey /*stream*/, uint64_t /*time*/) {}

protected:
    /// The metadata from bytes_written_ on.
    std::string unwritten_metadata() const;
    static ctf::IndexEntry index_entry_of(std::string_view packet, uint64_t offset);

    /// How many bytes of metadata are written; 0 until the first flush, and after start_over().
    size_t bytes_written_ = 0;

private:
    std::string wrapped(std::string_view text) const;

    std::string subfolder_;
    std::optional<ctf::Uuid> packet_uuid_;
    std::string preamble_;
    std::string declarations_;

    mutable std::mutex failure_mutex_;
    std::string failure_;
};

}  // namespace furrow::collector
