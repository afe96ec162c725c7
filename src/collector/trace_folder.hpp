#pragma once

#include <mutex>

#include "collector/chunks.hpp"
#include "collector/trace_layout.hpp"
#include "ctf/index.hpp"
#include "os/directory.hpp"
#include "os/error.hpp"

namespace furrow::collector {

/// How much of a stream's file, and of its index, is valid.
struct FilePlace {
    uint64_t bytes = 0;
    uint64_t packets = 0;
};

/// One trace on disk: its metadata, stream files and indexes. Nothing here throws. A write that fails leaves
/// the files as they were, so that they always decode, and leaves its reason in failure().
class TraceFolder {
public:
    /// `chunks` must outlive it.
    TraceFolder(const Chunks& chunks, std::string subfolder)
        : chunks_(chunks), subfolder_(std::move(subfolder)) {}

    const std::string& subfolder() const noexcept { return subfolder_; }
    uint64_t chunk() const noexcept { return chunks_.ledger().chunk; }

    /// The next flush writes all the metadata anew, with this at its start, in the chunk that is current
    /// then.
    void start_over(std::string preamble);
    void add_metadata(std::string_view text) { declarations_ += text; }
    size_t metadata_size() const noexcept { return preamble_.size() + declarations_.size(); }
    /// The first call replaces what an earlier collector wrote. Packets are refused until a call succeeds.
    void flush_metadata();
    bool was_deleted() const noexcept;

    // Any threads may make these calls, each for files of its own.

    /// Appends a packet, which starts with its PacketHeader, and advances `place`.
    bool append(const std::string& file, FilePlace& place, std::string_view packet);
    /// Whether the file still reaches up to `place`.
    bool holds(const std::string& file, FilePlace place) const;
    /// Drops what an earlier collector wrote after its last checkpoint.
    void cut_back(const std::string& file, FilePlace place);
    /// Changes the count in the last packet, which needs no room on the disk.
    bool amend_discarded(const std::string& file, FilePlace place, uint64_t discarded);

    void note_failure(const std::string& failure);
    /// The first one; empty if there was none.
    std::string failure() const;

private:
    template <typename Action>
    bool attempt(Action action);

    const Chunks& chunks_;
    std::string subfolder_;
    os::Directory folder_;
    os::Directory indexes_;
    /// Locked while it is open: readers that follow the trace learn from that when it has ended.
    os::File metadata_;
    std::string preamble_;
    std::string declarations_;
    /// Of the two together; 0 until the file has been replaced.
    size_t bytes_written_ = 0;

    mutable std::mutex failure_mutex_;
    std::string failure_;
};

}  // namespace furrow::collector
