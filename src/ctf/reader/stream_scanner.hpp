#pragma once

#include <utility>

#include "ctf/reader/file_scanner.hpp"

namespace furrow::ctf {

/// Gives the packets of a stream that may hold events of a time range, file after file, and notes what the
/// tracer lost between them.
class StreamScanner {
public:
    StreamScanner(const Stream& stream, TimeRange range, bool keeps_file_open)
        : stream_(&stream), range_(range), keeps_file_open_(keeps_file_open) {}

    /// Nothing at the end, for now if the trace is live. Adds losses and damage to `notices`.
    std::optional<Packet> next(std::vector<Notice>& notices);

    /// For a packet that has no size and has grown with its file.
    void skip_rest_of_file() { file_->jump(file_->file().size); }

    /// Whether nothing more can come, even from a live trace.
    bool is_past_range() const { return is_past_range_; }
    /// How many bytes of the stream's files are behind it.
    uint64_t progress() const { return finished_bytes_ + (file_ ? file_->offset() : 0); }

private:
    bool seeks() const { return range_.begin != INT64_MIN && stream_->packets_stand_alone; }
    void start();
    std::optional<Packet> next_in_files(std::vector<Notice>& notices);
    bool is_repeated(const Packet& packet);
    void note_losses(const Packet& packet, std::vector<Notice>& notices) const;

    const Stream* stream_;
    TimeRange range_;
    bool keeps_file_open_;
    size_t file_number_ = 0;
    std::optional<FileScanner> file_;
    uint64_t finished_bytes_ = 0;
    bool is_past_range_ = false;
    /// Whether packets before the first were passed over.
    bool has_skipped_ = false;
    std::optional<Packet> previous_;
    /// Whether that is the stream's first, and has no events.
    bool follows_empty_start_ = false;
    /// Snapshots of one session overlap. This goes through the earlier file, in step with the later one.
    std::optional<FileScanner> earlier_file_;
    std::optional<Packet> earlier_packet_;
};

/// Warns, once, that time steps backwards in a stream.
class TimeChecker {
public:
    bool steps_back(int64_t time) {
        return std::exchange(latest_, time) > time && !std::exchange(has_warned_, true);
    }
    int64_t latest() const { return latest_; }

    static Notice warning(const Stream& stream, const StreamFile& file, uint64_t packet_offset, int64_t time);

private:
    int64_t latest_ = no_time;
    bool has_warned_ = false;
};

}  // namespace furrow::ctf
