#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ctf/packed/archive.hpp"
#include "ctf/reader/layout.hpp"

// The traces, files and streams on disk, and the notices that the reader gives about them.
namespace furrow::ctf {

/// The time of an event whose stream has no clock. Such events come first.
constexpr int64_t no_time = INT64_MIN;

/// In nanoseconds from the clock's origin; both ends are included.
struct TimeRange {
    int64_t begin = INT64_MIN;
    int64_t end = INT64_MAX;

    bool contains(int64_t time) const { return time >= begin && time <= end; }
};

/// A folder with a metadata file. The chunks of a rotated trace are one each.
struct Trace {
    std::filesystem::path folder;
    /// Replaced when the metadata of a trace that is being followed grows.
    std::shared_ptr<const TraceLayout> layout;
    /// Whether its files may still grow, in which case an unfinished packet is no damage.
    bool is_live = false;
};

struct StreamFile {
    std::filesystem::path path;
    const Trace* trace = nullptr;
    uint64_t size = 0;
    // These describe its first packet.
    int64_t begin = no_time;
    uint64_t sequence_number = 0;
    /// Of the first packet that can be read. All of a file's packets have the same.
    std::optional<uint64_t> stream_class_id = {};
    /// Null unless it is in a packed trace. Its path then leads through that file as if it were a folder.
    const packed::Member* packed = nullptr;
};

/// One sequence of packets, in the order of time. It may be spread over files and chunks.
struct Stream {
    /// Its place in the catalog. Of two events at the same time, that of the lower number comes first.
    size_t number = 0;
    uint64_t class_id = 0;
    std::optional<uint64_t> id;
    /// As in StreamLayout.
    bool packets_stand_alone = true;
    std::vector<const StreamFile*> files;

    uint64_t bytes() const;
};

struct Notice {
    enum class Kind : uint8_t { damage, warning, discarded_events, lost_packets };

    Kind kind = Kind::damage;
    std::filesystem::path file = {};
    /// Of damage and warnings: the place within the file, and the cause.
    std::string text = {};
    /// How many events or packets were lost. Zero if it is not known whether any were.
    uint64_t count = 0;
    int64_t begin = no_time;
    int64_t end = no_time;
    /// Null if it is about a whole trace.
    const Stream* stream = nullptr;
    /// Of discarded events: they came before the first of their stream, and made way for later ones.
    bool is_overwriting = false;

    bool is_loss() const { return kind == Kind::discarded_events || kind == Kind::lost_packets; }
};

using NoticeHandler = std::function<void(const Notice&)>;

/// One line for the user. `format_time` formats the ends of a loss.
std::string describe(const Notice& notice, const std::function<std::string(int64_t)>& format_time);

/// "1700000000.000000123".
std::string format_seconds(int64_t time);

}  // namespace furrow::ctf
