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
    /// The count of discarded events in the last packet.
    uint64_t reported = 0;
    uint64_t cpu = 0;
    /// The writers' counts of lost events, as last seen.
    std::array<uint64_t, shm::refusal_count + 1> counts_seen{};
    Tally tally;
    /// How many of the events counted as kept a relay has yet to acknowledge.
    uint64_t unacknowledged = 0;
};
/// Bytes per stream in a channel's progress file, chosen so that no Progress spans two pages.
inline constexpr size_t progress_stride = 256;
static_assert(sizeof(Progress) <= progress_stride);

/// Converted events. `bytes` starts with space for a PacketHeader. If it has events, it lies in a Workspace.
struct Packet {
    std::span<std::byte> bytes;
    uint64_t events = 0;
    uint64_t begin_time = 0;
    uint64_t end_time = 0;
    uint32_t cpu = 0;
};

/// The keys of the sequences that a file already has and needs only once, such as call stacks.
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
    /// True for a snapshot, which must not modify the lanes.
    bool is_copy;
    /// The progress file. It is not open for a snapshot, or if it could not be created.
    os::File progress;
    /// Whether all the session's channels block for as long as it takes, so that a slow collector loses no
    /// event.
    bool may_wait = false;
    /// Then every lane has its stream from the start, since Babeltrace 1 ignores those that a trace gains
    /// later.
    bool is_live = false;
};

/// One stream of a trace: numbers its packets, and keeps count of what is in them and what is not.
class StreamWriter {
public:
    StreamWriter(const ChannelOutput& channel, uint32_t number, uint32_t cpu);

    uint32_t number() const noexcept { return number_; }
    Progress& progress() noexcept { return progress_; }
    const Progress& progress() const noexcept { return progress_; }

    /// The time of the first event that this writer has written; UINT64_MAX before that.
    uint64_t first_time() const noexcept { return first_time_; }

    /// Adds to the tally what one of the writers' loss counters has grown by since the last call.
    void count_losses(Loss cause, uint64_t count_unchecked) noexcept;

    /// The keys for the next packet. A caller that adds keys but does not write them must clear the set.
    WrittenKeys& written_keys() noexcept;

    bool may_wait() const noexcept { return channel_.may_wait; }
    bool wait_for_space() const { return channel_.folder.wait_for_space(); }
    /// Writes a packet whose events end at `tail` in their lane. If that fails, they count as lost.
    void write(const Packet& packet, shm::Position tail = 0);
    /// Writes an empty packet if there are losses that no packet has told yet.
    void report_losses(uint64_t time);

    /// Applies the relay's acknowledgements. The rest counts as lost if the connection is gone or `is_last`.
    void take_acknowledgements(bool is_last = false);
    /// Both tell live viewers to expect no event before `time`. Only announce() writes an empty packet.
    void announce(uint64_t time);
    void tell_quiet(uint64_t time);

    /// Both restart a file that was deleted or truncated. start_anew_if_cut() also reports a failure.
    bool forget_deleted_file();
    void start_anew_if_cut();
    /// Goes on in the folder's current chunk, with a first file.
    void enter_chunk() noexcept;
    /// Resets the stream's counts and its place in the file. The caller deletes the files.
    void clear() noexcept;

    void save() const;

private:
    bool is_for_direct_write(const Packet& packet);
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
    bool was_last_packet_large_ = false;
};

}  // namespace furrow::collector
