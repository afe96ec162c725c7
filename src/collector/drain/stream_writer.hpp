#pragma once

#include <tsl/robin_set.h>

#include <span>

#include "collector/drain/tally.hpp"
#include "collector/sinks/checkpoint.hpp"
#include "collector/sinks/trace_sink.hpp"

namespace furrow::collector {

/// How far a stream has come. The read position and the length of the file are saved together, in one write,
/// so that a collector which takes over neither loses nor repeats an event.
struct Progress {
    shm::FileHeader file{shm::Magic::progress};
    shm::Position tail = 0;
    /// The chunk that `place` is in, and which of the stream's files there.
    uint64_t chunk = 0;
    uint64_t file_number = 0;
    FilePlace place;
    uint64_t sequence_number = 0;
    uint64_t time = 0;
    /// What the last packet gave as discarded.
    uint64_t reported = 0;
    uint64_t cpu = 0;
    /// The writers' counts of lost events, as last seen.
    std::array<uint64_t, shm::refusal_count + 1> counts_seen{};
    Tally tally;
    /// Of the events that count as kept: those that a relay has yet to confirm.
    uint64_t unacknowledged = 0;
};
/// Each has this much room in a channel's progress file, so that none lies across two pages.
inline constexpr size_t progress_stride = 256;
static_assert(sizeof(Progress) <= progress_stride);

/// Events, converted, behind room for a PacketHeader.
struct Packet {
    std::span<std::byte> bytes;
    uint64_t events = 0;
    uint64_t begin_time = 0;
    uint64_t end_time = 0;
    uint32_t cpu = 0;
};

/// Of the sequences that a file needs only once, such as call stacks.
using WrittenKeys = tsl::robin_set<uint64_t>;

/// What the streams of a channel have in common.
struct ChannelOutput {
    TraceSink& folder;
    const Checkpoint& checkpoint;
    ctf::Uuid uuid;
    uint32_t number;
    std::string name;
    uint64_t start_time;
    /// As in shm::ChannelConfig.
    uint64_t file_size;
    uint64_t file_count;
    /// Whether the lanes must be left as they are.
    bool is_copy;
    /// May be closed, if there is no room for it.
    os::File progress;
};

/// One stream of a trace: numbers its packets, and keeps count of what is in them and what is not.
class StreamWriter {
public:
    StreamWriter(const ChannelOutput& channel, uint32_t number, uint32_t cpu);

    uint32_t number() const noexcept { return number_; }
    Progress& progress() noexcept { return progress_; }
    const Progress& progress() const noexcept { return progress_; }

    /// Of the first event that this writer has written; UINT64_MAX before that.
    uint64_t first_time() const noexcept { return first_time_; }

    /// Takes note of one of the writers' counts.
    void count_losses(Loss cause, uint64_t count_unchecked) noexcept;

    /// For the next packet. Whoever adds to them and then writes no packet, or not all of it, clears them.
    WrittenKeys& written_keys() noexcept;

    bool wait_for_space() const { return channel_.folder.wait_for_space(); }
    /// If that fails, its events count as lost. They reach up to `tail` in their lane.
    void write(const Packet& packet, shm::Position tail = 0);
    /// Writes an empty packet if there are losses that no packet has told yet.
    void report_losses(uint64_t time);

    /// Takes in what a relay has confirmed. What it never will, or with `is_last` has not, counts as lost.
    void take_acknowledgements(bool is_last = false);
    /// For live viewers, who then expect no event before `time`: with an empty packet, and without one.
    void announce(uint64_t time);
    void tell_quiet(uint64_t time);

    /// If the user has taken the file away, the next packet begins it anew. The second also reports that.
    bool forget_deleted_file();
    void start_anew_if_cut();
    /// Goes on in the folder's current chunk, with a first file.
    void enter_chunk() noexcept;
    /// Starts again as a stream to which nothing has happened. Its files are the caller's to delete.
    void clear() noexcept;

    void save() const;

private:
    bool append(const Packet& packet, uint64_t discarded);
    bool append_empty(uint64_t time, uint64_t discarded, uint64_t next_time = UINT64_MAX);
    bool begin_file(uint64_t next_time);
    void make_space_in_file(uint64_t bytes);
    bool splits_files() const noexcept;
    std::string file_name() const;
    StreamKey key() const noexcept { return {channel_.number, number_}; }

    const ChannelOutput& channel_;
    uint32_t number_;
    Progress progress_;
    WrittenKeys written_keys_;
    uint64_t first_time_ = UINT64_MAX;
};

}  // namespace furrow::collector
