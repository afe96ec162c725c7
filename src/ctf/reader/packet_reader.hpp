#pragma once

#include <utility>

#include "ctf/reader/decoder.hpp"
#include "ctf/reader/event.hpp"
#include "ctf/reader/window.hpp"

namespace furrow::ctf {

inline uint64_t bytes_for(uint64_t bits) { return bits / 8 + (bits % 8 != 0 ? 1 : 0); }

/// What a packet's header and context claim.
struct PacketHeader {
    enum class State : uint8_t { sound, blemished, incomplete, file_is_gone, unreadable };

    /// A blemished header could be decoded, but its magic number, its UUID or its class's id is wrong.
    State state = State::unreadable;
    /// Unless it is sound.
    std::string fault;
    bool has_foreign_uuid = false;

    uint64_t stream_class_id = 0;
    std::optional<uint64_t> stream_id;
    bool stands_alone = true;
    /// The size of the header and the context.
    uint64_t bits = 0;
    std::optional<uint64_t> packet_bits;
    std::optional<uint64_t> content_bits;
    int64_t begin = no_time;
    int64_t end = no_time;

    struct Counter {
        uint64_t value;
        /// It wraps around after this.
        uint64_t mask;
        bool operator==(const Counter&) const = default;
    };
    std::optional<Counter> discarded_events;
    std::optional<Counter> sequence_number;

    /// Whether a later look may find it, if the trace is being written or moved.
    bool may_mend() const { return state == State::incomplete || state == State::file_is_gone; }
};

/// A packet whose size has been checked against its file.
struct Packet {
    const StreamFile* file = nullptr;
    uint64_t offset = 0;
    /// In bytes, up to the next packet.
    uint64_t size = 0;
    /// All within the file.
    uint64_t content_bits = 0;
    /// Its real end is unknown, and that has been reported: the first thing that is no event ends it.
    bool is_cut = false;
    /// Unreadable bytes before it were skipped, and that has been reported.
    bool follows_damage = false;
    PacketHeader header = {};

    bool has_events() const { return content_bits > header.bits; }
    /// Whether it is the same packet of a stream, in another file.
    bool repeats(const Packet& other) const {
        return header.begin == other.header.begin && header.end == other.header.end &&
               header.sequence_number == other.header.sequence_number && content_bits == other.content_bits;
    }
};

/// Decodes the events of one packet at a time, through a window, however large the packet is.
class PacketReader {
public:
    enum class Outcome : uint8_t { event, end, fault };

    /// All that is needed to go on from within a packet.
    struct Mark {
        uint64_t position = 0;
        uint64_t clock = 0;
    };

    explicit PacketReader(Window::Settings settings) : window_(settings) {}

    /// Ends the reading of any open packet.
    PacketHeader read_header(const StreamFile& file, uint64_t offset);

    /// The file may be read ahead up to `horizon`. Without a position, `mark` gives the clock as the packet
    /// before left it.
    void open(const Stream& stream, const Packet& packet, Mark mark, uint64_t horizon = UINT64_MAX);
    /// As in Window.
    void start_small(size_t size) { window_.start_small(size); }
    Mark mark() const { return {decoder_.position, decoder_.clock}; }

    [[gnu::always_inline]] Outcome next() {
        const Mark start = mark();
        if (start.position >= content_end_) [[unlikely]]
            return finish();
        if (decode_event() != Decoder::Outcome::done || is_cut_ || decoder_.position == start.position)
            [[unlikely]] {
            return next_carefully(start);
        }
        return Outcome::event;
    }
    /// Gives `take` each event until it returns false, which makes the outcome `event`. This is next() in a
    /// loop, but faster. `take` must not use the reader.
    template <typename Take>
    [[gnu::always_inline]] Outcome read_while(Take&& take) {
        for (;;) {
            if (!take_plain_events(take)) return Outcome::event;
            const Outcome outcome = next();
            if (outcome != Outcome::event || !take(event_)) return outcome;
        }
    }
    /// After an event: passes over as many of the next as it quickly can, while the prefilter that
    /// `prefilter_for(layout)` points to rejects them. Their times only rise. Returns that of the last.
    template <typename PrefilterFor>
    [[gnu::always_inline]] int64_t skip_rejected(PrefilterFor prefilter_for) {
        decltype(prefilter_for(*event_.layout)) prefilter = nullptr;
        const uintptr_t origin = decoder_.origin;
        const uint64_t* const frame = cells_.data();
        Mark reached = mark();
        visit_plain_events(
            [&](const EventLayout& layout)
                __attribute__((always_inline)) { prefilter = prefilter_for(layout); },
            [&](uint64_t position, uint64_t cycles) __attribute__((always_inline)) {
                if (!prefilter->surely_rejects(origin, frame)) return false;
                reached = {position, cycles};
                return true;
            });
        if (reached.position == decoder_.position) return event_.time;
        go_to(reached);
        return stream_->clock->nanoseconds(reached.clock);
    }
    const Event& event() const { return event_; }

    /// After a fault: whether more metadata could make the event readable.
    bool lacks_metadata() const { return lacks_metadata_; }
    /// After a fault: moves on to the next place at which events surely start, or to the packet's end.
    Notice recover();

private:
    /// Goes over the usual events: a compact header, numbers and strings, all in the window. It stops before
    /// any other, or when `visit(position after it, cycles)` returns false. `turn_to(layout)` comes before an
    /// event of another class than the last. Each event's start depends on the one before, so that chain is
    /// kept in registers, and the class is looked up behind a branch, which the processor can guess.
    template <typename TurnTo, typename Visit>
    [[gnu::always_inline]] bool visit_plain_events(TurnTo turn_to, Visit visit) {
        if (stream_ == nullptr || is_cut_ || !stream_->clock || decoder_.limit < stream_->compact_header.bits)
            return true;
        const CompactHeader compact = stream_->compact_header;
        const uintptr_t origin = decoder_.origin;
        const uint64_t limit = decoder_.limit;
        const uint64_t last_start = limit - compact.bits;
        uint64_t* const frame = cells_.data();
        const Leg* legs = nullptr;
        uint64_t latest_id = UINT64_MAX;
        for (uint64_t position = decoder_.position, cycles = decoder_.clock;;) {
            const uint64_t start = (position + 7) & ~uint64_t{7};
            if (start > last_start) [[unlikely]]
                return true;
            const uint64_t word = io::load_little_endian(reinterpret_cast<const char*>(origin + start / 8));
            if ((word & compact.id_mask) != latest_id) {
                latest_id = word & compact.id_mask;
                const EventLayout* layout =
                    latest_id < compact.id_count ? stream_->find_event(latest_id) : nullptr;
                if (layout == nullptr || layout->routine.legs.empty() ||
                    layout->routine.frame_size > cells_.size()) [[unlikely]]
                    return true;
                legs = layout->routine.legs.data();
                turn_to(*layout);
            }
            position = pass_plain_record(legs, frame, origin, start + compact.bits, limit);
            if (position > limit) [[unlikely]]
                return true;
            cycles = advance_clock(cycles, word >> compact.timestamp_shift, compact.timestamp_mask);
            if (!visit(position, cycles)) return false;
        }
    }

    template <typename Take>
    [[gnu::always_inline]] bool take_plain_events(Take& take) {
        event_.frame = cells_.data();
        return visit_plain_events(
            [&](const EventLayout& layout) __attribute__((always_inline)) {
                event_.layout = &layout;
                event_.cell_count = layout.routine.frame_size;
            },
            [&](uint64_t position, uint64_t cycles) __attribute__((always_inline)) {
                event_.start = std::exchange(decoder_.position, event_.end = position);
                event_.cycles = decoder_.clock = cycles;
                event_.time = stream_->clock->nanoseconds(cycles);
                return take(event_);
            });
    }

    [[gnu::always_inline]] Decoder::Outcome decode_event() {
        const CompactHeader& compact = stream_->compact_header;
        const uint64_t start = (decoder_.position + 7) & ~uint64_t{7};
        uint64_t id = UINT64_MAX;
        uint64_t word = 0;
        if (start + compact.bits <= decoder_.limit) [[likely]] {
            word = io::load_little_endian(reinterpret_cast<const char*>(decoder_.origin + start / 8));
            id = word & compact.id_mask;
        }
        if (id < compact.id_count) {
            decoder_.position = start + compact.bits;
            decoder_.clock =
                advance_clock(decoder_.clock, word >> compact.timestamp_shift, compact.timestamp_mask);
        } else if (const Decoder::Outcome outcome = decode_event_header(id);
                   outcome != Decoder::Outcome::done) {
            return outcome;
        }
        event_.layout = stream_->find_event(id);
        if (event_.layout == nullptr) [[unlikely]]
            return refuse_id(id);
        event_.cycles = decoder_.clock;
        if (stream_->clock) event_.time = stream_->clock->nanoseconds(decoder_.clock);
        event_.start = decoder_.position;
        const Decoder::Outcome outcome = decoder_.decode(event_.layout->routine, cells_);
        event_.end = decoder_.position;
        event_.cell_count = decoder_.cells_used();
        event_.frame = cells_.data();
        return outcome;
    }

    Decoder::Outcome decode_event_header(uint64_t& id);
    Decoder::Outcome refuse_id(uint64_t id);
    Outcome next_carefully(Mark start);
    Outcome finish();
    Outcome fail(Mark start, std::string cause);
    bool is_padding(Mark start) const;
    bool events_start_at(Mark candidate);
    void read_past_content();
    bool events_overrun_content(Mark start);

    Decoder::Outcome decode_packet_header(PacketHeader& header);
    void describe_packet(PacketHeader& header) const;
    PacketHeader load_header(const StreamFile& file, uint64_t offset, uint64_t clock);
    /// Brings the packet's bits from `from` to `to` into memory. False if the file has shrunk.
    bool load(uint64_t from, uint64_t to);
    void go_to(Mark mark);

    Window window_;
    Decoder decoder_;
    Event event_;
    std::shared_ptr<const TraceLayout> layout_;
    const StreamLayout* stream_ = nullptr;
    std::vector<uint64_t> cells_;
    /// The packet's context outlasts the window, so it has a copy of its bytes.
    std::vector<uint64_t> context_cells_;
    io::ByteBuffer context_bytes_;

    uint64_t content_end_ = 0;
    uint64_t packet_end_ = 0;
    uint64_t horizon_ = UINT64_MAX;
    bool is_cut_ = false;
    /// In cycles.
    std::optional<uint64_t> end_clock_;
    unsigned recoveries_ = 0;
    bool lacks_metadata_ = false;
    std::string cause_;
};

}  // namespace furrow::ctf
