#pragma once

#include <array>

#include "os/file.hpp"
#include "shm/layout.hpp"

namespace furrow::collector {

/// The state that a collector saves for its successor, besides the Progress of each stream.
struct Checkpoint {
    using Date = std::array<char, 32>;

    shm::FileHeader file{shm::Magic::checkpoint};
    /// The current chunk: its number, when it began, and the bytes that all earlier ones took.
    uint64_t chunk = 0;
    Date begun{};
    uint64_t begun_monotonic = 0;
    uint64_t bytes_before = 0;
    /// When the chunk before it began.
    Date former_begun{};
    uint64_t snapshots = 0;
    int64_t epoch_offset = 0;
    /// How many connections to a relay there have been, and the date that the last one gave the session.
    uint64_t connections = 0;
    int64_t connection_date = 0;

    /// Sets the times of the current chunk.
    void begin_now();
    /// `bytes` is the total that the session has written so far.
    void begin_next_chunk(uint64_t bytes);
};

class CheckpointFile : public Checkpoint {
public:
    /// A checkpoint that lives only in memory.
    CheckpointFile() = default;
    /// Loads the checkpoint from `file`, or starts from `first` if the file has none.
    CheckpointFile(os::File file, const Checkpoint& first);

    void save() const;

private:
    os::File file_;
};

}  // namespace furrow::collector
