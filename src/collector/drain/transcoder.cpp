#include "collector/drain/transcoder.hpp"

#include <cstring>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "shm/context_types.hpp"
#include "shm/geometry.hpp"

namespace furrow::collector {
namespace {

/// May read and write up to 32 bytes more than `size`.
[[gnu::always_inline]] inline void copy_roughly(std::byte* to, const std::byte* from, size_t size) noexcept {
    std::memcpy(to, from, 32);
    if (size > 32) std::memcpy(to, from, size);
}

/// Whether any of the `size` bytes may be null. May read up to 32 bytes more.
[[gnu::always_inline]] inline bool may_have_null([[maybe_unused]] const std::byte* text,
                                                 size_t size) noexcept {
#ifdef __SSE2__
    const auto nulls_at = [](const std::byte* bytes) {
        return static_cast<uint32_t>(_mm_movemask_epi8(
            _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)), _mm_setzero_si128())));
    };
    if (size <= 32) [[likely]] {
        const uint64_t nulls = nulls_at(text) | nulls_at(text + 16) << 16U;
        return (nulls & ((uint64_t{1} << size) - 1)) != 0;
    }
#endif
    return size != 0;
}

/// Converts the `left` bytes at `from`. Returns the end of the output, or null if the bytes are not what the
/// steps describe.
[[gnu::always_inline]] inline std::byte* convert_content(const Step* step, const std::byte* from, size_t left,
                                                         std::byte* to, WrittenKeys& written) {
    for (uint64_t fixed_size = 0;; ++step) {
        fixed_size += step->fixed_size;
        if (step->then == Step::end) {
            if (fixed_size != left) return nullptr;
            copy_roughly(to, from, left);
            return to + left;
        }
        if (step->then == Step::sequence || step->then == Step::sequence_once) {
            if (fixed_size + step->count_size > left) return nullptr;
            const auto count =
                shm::load<uint64_t>(from + fixed_size) & UINT64_MAX >> (64 - 8 * step->count_size);
            if (count > left) return nullptr;
            const uint64_t run = fixed_size + step->count_size + count * step->element_size;
            if (step->then == Step::sequence ||
                written.insert(shm::load<uint64_t>(from + fixed_size - sizeof(uint64_t))).second) {
                // A sequence is the same in both formats, so it only lengthens the run.
                fixed_size = run;
                continue;
            }
            if (run > left) return nullptr;
            copy_roughly(to, from, fixed_size);
            to += std::exchange(fixed_size, 0);
            std::memset(to, 0, sizeof count);
            to += step->count_size;
            from += run;
            left -= run;
            continue;
        }
        if (step->then == Step::tagged) [[unlikely]] {
            if (fixed_size >= left) return nullptr;
            const auto tag = static_cast<size_t>(from[fixed_size++]);
            if (tag > std::size(shm::tagged_sizes)) return nullptr;
            if (tag != static_cast<size_t>(shm::ValueTag::string)) {
                fixed_size += shm::tagged_sizes[tag];
                continue;
            }
        }
        if (fixed_size + sizeof(uint32_t) > left) return nullptr;
        const auto size = shm::load<uint32_t>(from + fixed_size);
        left -= fixed_size + sizeof size;
        if (size > left) return nullptr;
        copy_roughly(to, from, fixed_size);
        from += fixed_size + sizeof size;
        to += std::exchange(fixed_size, 0);
        // A string ends at its first null byte, even if it changed while the program copied it.
        copy_roughly(to, from, size);
        to += may_have_null(from, size) ? strnlen(reinterpret_cast<const char*>(from), size) : size;
        *to++ = std::byte{0};
        from += size;
        left -= size;
    }
}

[[gnu::always_inline]] inline std::byte* put_event_header(std::byte* to, uint32_t id, uint64_t time,
                                                          uint64_t previous_time) noexcept {
    if (id < ExtendedEventHeader::mark && time - previous_time <= UINT32_MAX) [[likely]] {
        // One 8-byte store; the two extra bytes are overwritten later.
        const uint64_t header = id | time << 8 * offsetof(CompactEventHeader, timestamp);
        std::memcpy(to, &header, sizeof header);
        return to + sizeof(CompactEventHeader);
    }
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

/// Converts records of a CPU's lane while they are sound, have compact headers, and hold only fields of fixed
/// size and short strings. It calls nothing and is not inlined, so that its state stays in registers.
[[gnu::noinline]] void take_usual_records(Place& reached, const std::byte* end, const TimeSegment segment,
                                          const EventTable& table) noexcept {
    const std::span<const EventTable::Entry> entries = table.entries();
    for (Place now = reached;; reached = now) {
        const auto header = shm::load<shm::RecordHeader>(now.from);
        const EventTable::Entry* event = EventTable::find(entries, header.id);
        if (event == nullptr || header.time == shm::skip_to_start || !segment.covers(header.time) ||
            static_cast<ptrdiff_t>(header.size) > end - now.from || header.size < sizeof header)
            return;
        const uint64_t time = std::max(now.time, segment.convert(header.time));
        if (event->class_id >= ExtendedEventHeader::mark || time - now.time > UINT32_MAX) return;
        std::byte* to = put_event_header(now.to, event->class_id, time, time);
        const std::byte* from = now.from + sizeof header;
        size_t left = header.size - sizeof header;
        const Step* step = event->steps;
        for (; step->then == Step::string; ++step) {
            if (step->fixed_size > 64 || step->fixed_size + sizeof(uint32_t) > left) return;
            const size_t size = shm::load<uint32_t>(from + step->fixed_size);
            std::memcpy(to, from, 32);
            if (step->fixed_size > 32) std::memcpy(to + 32, from + 32, 32);
            to += step->fixed_size;
            from += step->fixed_size + sizeof(uint32_t);
            left -= step->fixed_size + sizeof(uint32_t);
            if (size > left || may_have_null(from, size)) return;
            std::memcpy(to, from, 32);
            to += size;
            *to++ = std::byte{0};
            from += size;
            left -= size;
        }
        if (step->then != Step::end || step->fixed_size != left || left > 64) return;
        std::memcpy(to, from, 32);
        if (left > 32) std::memcpy(to + 32, from + 32, 32);
        now = {now.from + shm::padded(header.size), to + left, time, now.events + 1};
    }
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
    entries_[index] = {id, class_id, steps.data()};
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
            take_usual_records(reached, records + batch_size, segment, events_);
            at = static_cast<size_t>(reached.from - records);
            to = reached.to;
            time = reached.time;
            // If the fast path only manages short runs, trying it costs more than it saves.
            next_try = reached.events + (reached.events - events < 4 ? 64 : 1);
            events = reached.events;
            if (at >= batch_size) break;
        }
        // The slack makes this safe to read; what lies past the batch is not used.
        const auto header = shm::load<shm::RecordHeader>(records + at);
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
            const auto cpu = shm::load<uint32_t>(records + at + sizeof header);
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
            end = convert_content(event->steps, records + at + header_size, header.size - header_size,
                                  content, written);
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
