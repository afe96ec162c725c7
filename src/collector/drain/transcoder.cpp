#include "collector/drain/transcoder.hpp"

#include <cstring>

#include "os/vectors.hpp"
#include "shm/context_types.hpp"
#include "shm/geometry.hpp"

// Records are read where programs can still write. So whatever decides how many bytes an event takes is
// loaded once, and the output gets the value that was loaded.
namespace furrow::collector {
namespace {

template <typename Number>
[[gnu::always_inline]] inline Number load_once(const std::byte* from) noexcept {
    auto number = shm::load<Number>(from);
    asm volatile("" : "+r"(number));
    return number;
}

[[gnu::always_inline]] inline shm::RecordHeader load_header(const std::byte* record) noexcept {
    return {load_once<uint64_t>(record), load_once<uint32_t>(record + offsetof(shm::RecordHeader, size)),
            load_once<uint32_t>(record + offsetof(shm::RecordHeader, id))};
}

/// Reads and writes up to 32 bytes more than `size`.
[[gnu::always_inline]] inline void copy_roughly(std::byte* to, const std::byte* from, size_t size) noexcept {
    size_t done = 0;
    do {
        os::copy_32(to + done, from + done);
    } while (__builtin_expect((done += 32) < size, 0));
}

/// Copies `size` bytes, or those before a null byte, and returns their number. Reads and writes up to 16
/// more.
[[gnu::always_inline]] inline size_t copy_text(std::byte* to, const std::byte* from, size_t size) noexcept {
    for (size_t done = 0;; done += 16) {
        const os::Bytes16 bytes = os::load_16(from + done);
        os::store_16(to + done, bytes);
        const size_t length = done + os::first_marked(bytes == 0);
        if (length >= size) return size;
        if (length < done + 16) [[unlikely]]
            return length;
    }
}

/// Returns false if a null byte is among the `size`. Reads and writes up to 32 bytes more.
[[gnu::always_inline]] inline bool copy_whole_text(std::byte* to, const std::byte* from,
                                                   size_t size) noexcept {
    for (;; to += 32, from += 32, size -= 32) {
        const os::Bytes16 first = os::load_16(from);
        const os::Bytes16 second = os::load_16(from + 16);
        os::store_16(to, first);
        os::store_16(to + 16, second);
        const uint64_t nulls = os::marks_of(first == 0, second == 0);
        if (size <= 32) [[likely]]
            return (nulls & ((uint64_t{1} << size) - 1)) == 0;
        if (nulls != 0) return false;
    }
}

/// What is left of a record's content, and where it goes.
struct Content {
    const std::byte* from;
    size_t left;
    std::byte* to;

    [[gnu::always_inline]] void skip(size_t size) noexcept {
        from += size;
        left -= size;
    }

    // Each returns false if the content is too short.

    [[gnu::always_inline]] bool copy(uint64_t size) noexcept {
        if (size > left) [[unlikely]]
            return false;
        copy_roughly(to, from, size);
        skip(size);
        to += size;
        return true;
    }

    [[gnu::always_inline]] bool copy_string() noexcept {
        const uint64_t size = load_once<uint32_t>(from);
        if (sizeof(uint32_t) + size > left) [[unlikely]]
            return false;
        to += copy_text(to, from + sizeof(uint32_t), size);
        *to++ = std::byte{0};
        skip(sizeof(uint32_t) + size);
        return true;
    }

    /// The key of a Step::sequence_once has just been copied.
    [[gnu::always_inline]] bool copy_sequence(const Step& step, WrittenKeys& written) {
        uint64_t count = load_once<uint64_t>(from) & UINT64_MAX >> (64 - 8 * step.count_size);
        const uint64_t size = count * step.element_size;
        if (count > left || step.count_size + size > left) return false;
        if (step.then == Step::sequence_once &&
            !written.insert(shm::load<uint64_t>(to - sizeof count)).second)
            count = 0;
        std::memcpy(to, &count, sizeof count);
        to += step.count_size;
        skip(step.count_size);
        if (count != 0) return copy(size);
        skip(size);
        return true;
    }

    bool copy_tagged() noexcept {
        const size_t tag = load_once<uint8_t>(from);
        if (left == 0 || tag > std::size(shm::tagged_sizes)) return false;
        *to++ = static_cast<std::byte>(tag);
        skip(1);
        return tag == static_cast<size_t>(shm::ValueTag::string) ? copy_string()
                                                                 : copy(shm::tagged_sizes[tag]);
    }
};

/// Returns the end of the output, or null if the content is not what the steps describe.
[[gnu::always_inline]] inline std::byte* convert_content(const Step* step, Content content,
                                                         WrittenKeys& written) {
    for (; content.copy(step->fixed_size); ++step) {
        if (step->then == Step::end) return content.left == 0 ? content.to : nullptr;
        const bool is_sound = step->then == Step::string   ? content.copy_string()
                              : step->then == Step::tagged ? content.copy_tagged()
                                                           : content.copy_sequence(*step, written);
        if (!is_sound) break;
    }
    return nullptr;
}

[[gnu::always_inline]] inline std::byte* put_compact_header(std::byte* to, uint32_t id,
                                                            uint64_t time) noexcept {
    // One 8-byte store; the two extra bytes are overwritten later.
    const uint64_t header = id | time << 8 * offsetof(CompactEventHeader, timestamp);
    std::memcpy(to, &header, sizeof header);
    return to + sizeof(CompactEventHeader);
}

[[gnu::always_inline]] inline std::byte* put_event_header(std::byte* to, uint32_t id, uint64_t time,
                                                          uint64_t previous_time) noexcept {
    if (id < ExtendedEventHeader::mark && time - previous_time <= UINT32_MAX) [[likely]]
        return put_compact_header(to, id, time);
    const ExtendedEventHeader header{.id = id, .timestamp = time};
    std::memcpy(to, &header, sizeof header);
    return to + sizeof header;
}

struct Place {
    const std::byte* from;
    std::byte* to;
    uint64_t time;
    uint64_t events;
};

/// The part of `segment` whose events get compact headers after one at `time`. No reading in it is
/// shm::skip_to_start.
TimeSegment within_compact_reach(TimeSegment segment, uint64_t time) noexcept {
    const uint64_t latest = time + UINT32_MAX;
    if (latest < time || latest < segment.start.nanoseconds || segment.slope == 0) return {};
    const __uint128_t reach =
        (__uint128_t{latest - segment.start.nanoseconds} << TimeSegment::fraction_bits) / segment.slope;
    segment.length =
        static_cast<uint64_t>(std::min<__uint128_t>({segment.length, reach, ~segment.start.counter}));
    return segment;
}

/// Converts records of a CPU's lane while they are sound, lie in `segment`, and have a fixed layout but for
/// one string. It calls nothing, so that its state stays in registers.
[[gnu::always_inline]] inline void take_usual_records(
    Place& reached, const std::byte* end, const TimeSegment segment,
    const std::span<const EventTable::Entry> entries) noexcept {
    Place now = reached;
    for (;;) {
        // The bytes are in another processor's cache, and the hardware stops prefetching at each page's end.
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(now.from) + 2048));
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(now.to) + 1024), 1);
        const shm::RecordHeader header = load_header(now.from);
        const EventTable::Entry* event = EventTable::find(entries, header.id);
        if (event == nullptr || !segment.covers(header.time) ||
            static_cast<ptrdiff_t>(header.size) > end - now.from) [[unlikely]]
            break;
        // All that the record has beyond the least size must be the text of its string.
        const uint64_t length = header.size - event->least_size;
        if (length > event->longest_text) [[unlikely]]
            break;
        const uint64_t time = std::max(now.time, segment.convert(header.time));
        const size_t before = event->size_before;
        const std::byte* from = now.from + sizeof header;
        std::byte* to = put_compact_header(now.to, event->class_id, time);
        copy_roughly(to, from, before);
        to += before;
        if (event->longest_text != 0) {
            from += before + sizeof(uint32_t);
            if (shm::load<uint32_t>(from - sizeof(uint32_t)) != length || !copy_whole_text(to, from, length))
                [[unlikely]]
                break;
            to += length;
            *to++ = std::byte{0};
            if (const size_t after = event->size_after; after != 0) {
                copy_roughly(to, from + length, after);
                to += after;
            }
        }
        now = {now.from + shm::padded(header.size), to, time, now.events + 1};
    }
    reached = now;
}

}  // namespace

void EventTable::add(uint32_t id, const EventLayout& layout) {
    const size_t index = id / smallest_description;
    if (index >= entries_.size()) entries_.resize(index + 1);
    const auto class_id = static_cast<uint32_t>(layout.event_class.id);
    const auto [place, is_new] = steps_.try_emplace(class_id, contexts_.begin(), contexts_.end() - 1);
    std::vector<Step>& steps = place->second;
    if (is_new) {
        steps.insert(steps.end(), layout.steps.begin(), layout.steps.end())->fixed_size +=
            contexts_.back().fixed_size;
    }
    Entry& entry = entries_[index] = {.id = id, .class_id = class_id, .steps = steps.data()};
    const bool has_string = steps.size() == 2 && steps[0].then == Step::string;
    const uint64_t before = steps[0].fixed_size;
    const uint64_t after = has_string ? steps[1].fixed_size : 0;
    if (class_id >= ExtendedEventHeader::mark || (steps.size() > 1 && !has_string) ||
        before + after > shm::largest_cpu_record)
        return;
    entry.size_before = static_cast<uint16_t>(before);
    entry.size_after = static_cast<uint16_t>(after);
    entry.longest_text = has_string ? shm::largest_cpu_record : 0;
    entry.least_size = sizeof(shm::RecordHeader) + before + (has_string ? sizeof(uint32_t) : 0) + after;
}

template <bool from_spare_lane>
Transcoded Transcoder::run(const Batch& batch, std::byte* output, WrittenKeys& written) const {
    constexpr uint32_t header_size = sizeof(shm::RecordHeader) + (from_spare_lane ? sizeof(uint32_t) : 0);
    const std::byte* const records = batch.records.data();
    const size_t batch_size = batch.records.size();
    Transcoded result;
    result.packet.cpu = batch.cpu;
    std::byte* to = output + sizeof(PacketHeader);
    TimeSegment segment;
    uint64_t time = batch.earliest_time;
    uint64_t events = 0;
    // A packet's first event takes the general path, which also finds the time segment.
    uint64_t next_try = 1;
    size_t at = 0;
    while (at < batch_size) {
        if (!from_spare_lane && events >= next_try) {
            Place reached{records + at, to, time, events};
            os::run_with_best_vectors(
                [](Place * place, auto... rest)
                    __attribute__((always_inline)) { take_usual_records(*place, rest...); },
                &reached, records + batch_size, within_compact_reach(segment, time), events_.entries());
            at = static_cast<size_t>(reached.from - records);
            to = reached.to;
            time = reached.time;
            // If the fast path only manages short runs, trying it costs more than it saves.
            next_try = reached.events + (reached.events - events < 4 ? 64 : 1);
            events = reached.events;
            if (at >= batch_size) break;
        }
        // The slack makes this safe to read; what lies past the batch is not used.
        const shm::RecordHeader header = load_header(records + at);
        if (!from_spare_lane && header.time == shm::skip_to_start) [[unlikely]] {
            const bool is_plausible =
                at < batch.until_lane_end && batch.until_lane_end - at <= shm::largest_cpu_record;
            result.stop = is_plausible ? Transcoded::packet_end : Transcoded::damaged;
            if (is_plausible) at = batch.until_lane_end;
            break;
        }
        if (batch_size - at < std::max(header_size, header.size)) [[unlikely]] {
            result.stop = Transcoded::incomplete;
            result.next_size = batch_size - at < header_size ? header_size : header.size;
            break;
        }
        if constexpr (from_spare_lane) {
            // A packet's events are all of one CPU.
            const auto cpu = load_once<uint32_t>(records + at + sizeof header);
            if (events > 0 && cpu != result.packet.cpu) break;
            result.packet.cpu = cpu;
        }
        if (!segment.covers(header.time)) [[unlikely]]
            segment = times_.segment_for(header.time, batch.latest_time);
        const EventTable::Entry* event = events_.find(header.id);
        const uint64_t own_time = std::max(time, segment.convert(header.time));
        std::byte* end = nullptr;
        if (event != nullptr && header.size >= header_size && segment.covers(header.time)) [[likely]] {
            std::byte* content =
                put_event_header(to, event->class_id, own_time, events == 0 ? own_time : time);
            end = convert_content(event->steps,
                                  {records + at + header_size, header.size - header_size, content}, written);
        }
        if (end == nullptr) [[unlikely]] {
            result.stop = Transcoded::damaged;
            break;
        }
        if (events++ == 0) result.packet.begin_time = own_time;
        to = end;
        time = own_time;
        at += shm::padded(header.size);
    }
    result.packet.bytes = {output, to};
    result.packet.events = events;
    result.packet.end_time = time;
    result.advance = events * shm::one_event + at;
    return result;
}

Transcoded Transcoder::transcode(const Batch& batch, std::byte* output, WrittenKeys& written) const {
    return batch.from_spare_lane ? run<true>(batch, output, written) : run<false>(batch, output, written);
}

}  // namespace furrow::collector
