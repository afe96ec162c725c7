#pragma once

#include <map>
#include <span>

#include "collector/drain/event_layout.hpp"
#include "collector/drain/stream_writer.hpp"
#include "collector/drain/time_map.hpp"

namespace furrow::collector {

/// Maps the id in a record to its event class and the steps that decode it, for one channel.
class EventTable {
public:
    struct Entry {
        uint32_t id = shm::no_event_id;
        uint32_t class_id = 0;
        const Step* steps = nullptr;
        // For a type whose layout is fixed but for at most one string. For others no record has the least
        // size.
        uint64_t least_size = uint64_t{1} << 32U;
        uint32_t longest_text = 0;
        /// The bytes before and after the string. Without one, all are before.
        uint16_t size_before = 0;
        uint16_t size_after = 0;
    };

    /// `contexts` are the steps that come before each event's own.
    explicit EventTable(std::vector<Step> contexts) : contexts_(std::move(contexts)) {}

    void add(uint32_t id, const EventLayout& layout);

    std::span<const Entry> entries() const noexcept { return entries_; }
    static const Entry* find(std::span<const Entry> entries, uint32_t id_unchecked) noexcept {
        const size_t index = id_unchecked / smallest_description;
        return index < entries.size() && entries[index].id == id_unchecked ? &entries[index] : nullptr;
    }
    const Entry* find(uint32_t id_unchecked) const noexcept { return find(entries_, id_unchecked); }

private:
    /// Ids are offsets in the registry, and so at least this far apart.
    static constexpr uint32_t smallest_description = 32;
    static_assert(sizeof(shm::BlobHeader) + sizeof(shm::EventEntry) >= smallest_description);

    std::vector<Step> contexts_;
    /// Keyed by class id.
    std::map<uint32_t, std::vector<Step>> steps_;
    std::vector<Entry> entries_;
};

/// Bytes of a lane, which start with a record. Nothing in them is trusted, not even to stay the same.
struct Batch {
    /// The records and the output have this many bytes after their end, so that copies need no exact size.
    static constexpr size_t slack = shm::guard_size;

    std::span<const std::byte> records;
    /// The bytes from the first record to the end of the lane's data.
    uint32_t until_lane_end = 0;
    bool from_spare_lane = false;
    /// Ignored for a spare lane, whose records each carry their CPU.
    uint32_t cpu = 0;
    /// No event is given an earlier time.
    uint64_t earliest_time = 0;
    /// An upper bound on times, which disambiguates readings after the counter has restarted.
    uint64_t latest_time = UINT64_MAX;
};

struct Transcoded {
    enum Stop : uint8_t {
        /// The next record is for another packet, or there is none.
        packet_end,
        /// The next record is not all there.
        incomplete,
        damaged
    };

    Packet packet;
    /// Bytes and events, to be added to the position of the batch.
    shm::Position advance = 0;
    Stop stop = packet_end;
    /// The size of the incomplete record, if its header is in the batch.
    uint32_t next_size = 0;
};

/// Checks records against their descriptions and turns them into CTF events.
class Transcoder {
public:
    Transcoder(const EventTable& events, const TimeMap& times) noexcept : events_(events), times_(times) {}

    /// `output` has room for a PacketHeader and as many bytes as the batch: no event is larger than its
    /// record.
    Transcoded transcode(const Batch& batch, std::byte* output, WrittenKeys& written) const;

private:
    template <bool from_spare_lane>
    Transcoded run(const Batch& batch, std::byte* output, WrittenKeys& written) const;

    const EventTable& events_;
    const TimeMap& times_;
};

}  // namespace furrow::collector
