#include "analysis/trackers/event_relay.hpp"

#include "os/vectors.hpp"

namespace furrow::analysis {
namespace {

constexpr size_t word = sizeof(uint64_t);

/// Reads and writes up to 32 bytes more than `size`.
[[gnu::always_inline]] inline void copy_in_blocks(std::byte* to, const void* from, size_t size) {
    size_t done = 0;
    do {
        os::copy_32(to + done, static_cast<const std::byte*>(from) + done);
    } while ((done += 32) < size);
}

}  // namespace

/// The event's cells follow it, and then its bytes. Without a layout, it stands for the next waiting packet.
struct EventRelay::Header {
    const ctf::EventLayout* layout;
    int64_t time;
    uint64_t cycles;
    /// From the Header to where the packet's first byte would be.
    ptrdiff_t origin;
    uint32_t stream;
    /// In bytes, with all that follows.
    uint32_t size;
};

EventRelay::EventRelay(ctf::EventSink& sink, size_t stream_count, std::function<void()> note_progress)
    : sink_(sink),
      note_progress_(std::move(note_progress)),
      packets_(stream_count),
      announced_(stream_count),
      queue_([this](std::span<const std::byte> copies) { pass_on(copies); }) {}

[[gnu::noinline]] void EventRelay::take_packet(const ctf::Event& event) {
    auto packet = std::make_unique<Packet>(Packet{event, {}});
    packet->words.assign(event.packet_frame, event.packet_frame + event.packet_cell_count);
    packet->words.resize(event.packet_cell_count + (event.packet_bytes + io::ByteBuffer::slack) / word + 1);
    uint64_t* const bytes = packet->words.data() + event.packet_cell_count;
    std::memcpy(bytes, reinterpret_cast<const void*>(event.packet_origin), event.packet_bytes);
    packet->event.packet_frame = packet->words.data();
    packet->event.packet_origin = reinterpret_cast<uintptr_t>(bytes);
    {
        const std::lock_guard lock(mutex_);
        waiting_.push_back(std::move(packet));
    }
    new (queue_.add(sizeof(Header)))
        Header{nullptr, 0, 0, 0, static_cast<uint32_t>(event.stream->number), sizeof(Header)};
    announced_[event.stream->number] = {event.file, event.packet_offset};
    note_progress_();
}

void EventRelay::take(const ctf::Event& event) {
    const size_t stream = event.stream->number;
    if (announced_[stream] != PacketId{event.file, event.packet_offset}) [[unlikely]]
        take_packet(event);
    const size_t first = event.start / 8;
    const size_t byte_count = (event.end + 7) / 8 - first;
    const size_t cell_count = event.cell_count;
    const size_t before_bytes = sizeof(Header) + cell_count * word;
    const size_t size = before_bytes + (byte_count + word - 1) / word * word;
    if (size > BatchQueue::batch_size) [[unlikely]] {
        drain();
        return sink_.take(event);
    }
    std::byte* const copy = queue_.add(size);
    new (copy) Header{event.layout,
                      event.time,
                      event.cycles,
                      static_cast<ptrdiff_t>(before_bytes - first),
                      static_cast<uint32_t>(stream),
                      static_cast<uint32_t>(size)};
    auto* const cells = reinterpret_cast<uint64_t*>(copy + sizeof(Header));
    for (size_t index = 0; index < cell_count; ++index) {
        uint64_t cell = event.frame[index];
        // Or the loop would become a call, for one or two cells.
        asm("" : "+r"(cell));
        cells[index] = cell;
    }
    copy_in_blocks(copy + before_bytes, reinterpret_cast<const void*>(event.origin + first), byte_count);
}

void EventRelay::pass_on(std::span<const std::byte> copies) {
    for (const std::byte* copy = copies.data(); copy != copies.data() + copies.size();) {
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(copy) + 1024));
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(copy) + 1088));
        const Header& header = *reinterpret_cast<const Header*>(copy);
        if (header.layout == nullptr) [[unlikely]] {
            const std::lock_guard lock(mutex_);
            packets_[header.stream] = std::move(waiting_.front());
            waiting_.pop_front();
        } else {
            ctf::Event& event = packets_[header.stream]->event;
            event.layout = header.layout;
            event.time = header.time;
            event.cycles = header.cycles;
            event.frame = reinterpret_cast<const uint64_t*>(&header + 1);
            event.origin = reinterpret_cast<uintptr_t>(copy) + static_cast<uintptr_t>(header.origin);
            sink_.take(event);
        }
        copy += header.size;
    }
}

}  // namespace furrow::analysis
