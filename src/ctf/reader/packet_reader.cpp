#include "ctf/reader/packet_reader.hpp"

#include <fmt/core.h>

#include "ctf/limits.hpp"
#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf {
namespace {

using Decoded = Decoder::Outcome;
using State = PacketHeader::State;

// The search for events after a damaged one is bounded, so that garbage costs no more than a constant
// factor over reading it.
constexpr uint64_t searched_bytes = 4096;
constexpr unsigned confirming_events = 16;
constexpr unsigned max_recoveries = 16;

bool has_wrong_uuid(const Field& header, const Uuid& uuid) {
    for (const Node& node : header.node().children) {
        if (node.type->has_role(Role::trace_uuid))
            return std::memcmp(header.member(node).bytes().data(), uuid.data(), uuid.size()) != 0;
    }
    return false;
}

}  // namespace

bool PacketReader::load(uint64_t from, uint64_t to) {
    const uint64_t first = from / 8;
    const std::string_view bytes =
        window_.load(*event_.file, event_.packet_offset + first, bytes_for(to) - first, horizon_);
    event_.origin = decoder_.origin = reinterpret_cast<uintptr_t>(bytes.data()) - first;
    decoder_.limit = std::min(content_end_, (first + bytes.size()) * 8);
    return decoder_.limit >= to;
}

void PacketReader::go_to(Mark mark) {
    decoder_.position = mark.position;
    decoder_.clock = mark.clock;
}

Decoded PacketReader::decode_packet_header(PacketHeader& header) {
    const auto refuse = [&](std::string fault) {
        header.fault = std::move(fault);
        return Decoded::invalid;
    };
    decoder_.roles_seen = 0;
    Decoded outcome = decoder_.decode(layout_->header_routine, cells_);
    if (outcome != Decoded::done) return outcome == Decoded::invalid ? refuse(decoder_.cause()) : outcome;

    const uint64_t magic = decoder_.registers[size_t(Role::magic)];
    const bool wrong_magic = !layout_->magic.empty() && magic != packet_magic;
    const bool wrong_uuid =
        layout_->type.uuid &&
        has_wrong_uuid({&layout_->packet_header, cells_.data(), decoder_.origin}, *layout_->type.uuid);
    header.has_foreign_uuid = wrong_uuid;
    // Babeltrace 2.0 does not compare them, and some CTF 1.8 traces rely on that.
    if (wrong_uuid && layout_->type.format == Format::ctf_2)
        header.fault = "the packet has another UUID than its trace";
    if (wrong_magic)
        header.fault = fmt::format("the packet starts with {:#010x}, not with the magic number", magic);
    if (wrong_magic && wrong_uuid) return Decoded::invalid;

    const bool has_id = (decoder_.roles_seen & bit_of(Role::stream_class_id)) != 0;
    const uint64_t id = decoder_.registers[size_t(Role::stream_class_id)];
    auto stream = has_id ? layout_->streams.find(id) : layout_->streams.begin();
    if (stream == layout_->streams.end()) {
        if (wrong_magic) return Decoded::invalid;
        header.fault = has_id ? fmt::format("the metadata has no stream class with id {}", id)
                              : "the metadata has no stream class";
        // Only the file's other packets can tell a damaged id from a class that the metadata has lost.
        const std::optional<uint64_t>& usual_id = event_.file->stream_class_id;
        if (usual_id && !wrong_uuid) stream = layout_->streams.find(*usual_id);
        lacks_metadata_ = stream == layout_->streams.end();
        if (lacks_metadata_) return Decoded::invalid;
    }
    stream_ = &stream->second;
    outcome = decoder_.decode(stream_->context_routine, context_cells_);
    return outcome == Decoded::invalid ? refuse(decoder_.cause()) : outcome;
}

void PacketReader::describe_packet(PacketHeader& header) const {
    const auto value = [&](Role role) {
        return (decoder_.roles_seen & bit_of(role)) != 0 ? std::optional(decoder_.registers[size_t(role)])
                                                         : std::nullopt;
    };
    header.state = header.fault.empty() ? State::sound : State::blemished;
    header.stream_class_id = stream_->type->id;
    header.stream_id = value(Role::stream_id);
    header.stands_alone = stream_->packets_stand_alone;
    header.bits = decoder_.position;
    header.packet_bits = value(Role::packet_size);
    header.content_bits = value(Role::content_size);
    if (const auto count = value(Role::discarded_events))
        header.discarded_events = {*count, stream_->discarded_mask};
    if (const auto number = value(Role::sequence_number))
        header.sequence_number = {*number, stream_->sequence_mask};
    if (!stream_->clock || !stream_->packets_stand_alone) return;
    if (value(Role::timestamp)) header.begin = stream_->clock->nanoseconds(decoder_.clock);
    // A tracer that crashed leaves the end at zero.
    if (const auto end = value(Role::end_timestamp); end > 0U) {
        header.end =
            stream_->clock->nanoseconds(advance_clock(decoder_.clock, *end, stream_->end_timestamp_mask));
    }
}

PacketHeader PacketReader::load_header(const StreamFile& file, uint64_t offset, uint64_t clock) {
    event_.file = &file;
    event_.packet_offset = offset;
    if (layout_ != file.trace->layout) layout_ = file.trace->layout;
    decoder_.registers.resize(std::max(decoder_.registers.size(), layout_->register_count));
    content_end_ = (file.size - std::min(offset, file.size)) * 8;
    lacks_metadata_ = false;
    PacketHeader header;
    try {
        for (uint64_t needed = 8; needed <= content_end_ && load(0, needed);) {
            go_to({0, clock});
            const Decoded outcome = decode_packet_header(header);
            if (outcome == Decoded::done) describe_packet(header);
            if (outcome != Decoded::short_of_data) return header;
            if (decoder_.position / 8 > limits::event_bytes) {
                header.fault = "the packet's header is larger than " + text::format_size(limits::event_bytes);
                return header;
            }
            needed = std::max(decoder_.position, std::min(2 * decoder_.limit, content_end_));
        }
        header.state = State::incomplete;
        header.fault = "the file ends within a packet's header";
    } catch (const SystemError& error) {
        if (error.number() == ENOENT) header.state = State::file_is_gone;
        header.fault = error.what();
    }
    return header;
}

PacketHeader PacketReader::read_header(const StreamFile& file, uint64_t offset) {
    horizon_ = UINT64_MAX;
    PacketHeader header = load_header(file, offset, 0);
    content_end_ = 0;
    return header;
}

void PacketReader::open(const Stream& stream, const Packet& packet, Mark mark, uint64_t horizon) {
    // To go on from within the packet, its first bytes are needed for the context only.
    horizon_ = mark.position == 0 ? horizon : packet.offset + bytes_for(packet.header.bits);
    const PacketHeader header = load_header(*packet.file, packet.offset, mark.clock);
    horizon_ = horizon;
    event_.stream = &stream;
    event_.time = no_time;
    is_cut_ = packet.is_cut;
    recoveries_ = 0;
    end_clock_.reset();
    if (header.state != State::sound && header.state != State::blemished) {
        // It was readable when it was found, so the file has changed since. next() reports that.
        cause_ = header.fault;
        stream_ = nullptr;
        go_to({0, mark.clock});
        content_end_ = 0;
        return;
    }
    context_bytes_.truncate(0);
    context_bytes_.append({reinterpret_cast<const char*>(decoder_.origin), bytes_for(header.bits)});
    event_.packet_origin = reinterpret_cast<uintptr_t>(context_bytes_.data());
    event_.packet_frame = context_cells_.data();
    event_.packet_bytes = context_bytes_.size();
    event_.packet_cell_count = decoder_.cells_used();
    const uint64_t end = decoder_.registers[size_t(Role::end_timestamp)];
    if ((decoder_.roles_seen & bit_of(Role::end_timestamp)) != 0 && end != 0) {
        end_clock_ = advance_clock(decoder_.clock, end, stream_->end_timestamp_mask);
    }
    content_end_ = packet.content_bits;
    packet_end_ = packet.size * 8;
    decoder_.limit = std::min(decoder_.limit, content_end_);
    if (mark.position != 0) go_to(mark);
    // Only a recovery leads there.
    if (mark.position > content_end_) read_past_content();
}

Decoded PacketReader::decode_event_header(uint64_t& id) {
    // For a header without an id.
    uint64_t& stored_id = decoder_.registers[size_t(Role::event_class_id)];
    stored_id = stream_->events.size() == 1 ? stream_->events.front().type->id : 0;
    const Decoded outcome = decoder_.decode(stream_->header_routine, cells_);
    id = stored_id;
    return outcome;
}

[[gnu::cold]] Decoded PacketReader::refuse_id(uint64_t id) {
    lacks_metadata_ = true;
    cause_ = fmt::format("the metadata has no event class with id {}", id);
    return Decoded::invalid;
}

PacketReader::Outcome PacketReader::finish() {
    if (stream_ == nullptr) return cause_.empty() ? Outcome::end : Outcome::fault;
    if (end_clock_) decoder_.clock = std::max(decoder_.clock, *end_clock_);
    return Outcome::end;
}

PacketReader::Outcome PacketReader::fail(Mark start, std::string cause) {
    go_to(start);
    cause_ = std::move(cause);
    return is_cut_ ? Outcome::end : Outcome::fault;
}

/// Whether the event just decoded is rather the zeros, or the stale bytes, that follow a packet's content.
bool PacketReader::is_padding(Mark start) const {
    if (!end_clock_) return false;
    const std::string_view bytes(reinterpret_cast<const char*>(decoder_.origin + start.position / 8),
                                 decoder_.position / 8 - start.position / 8);
    return event_.cycles > *end_clock_ || bytes.find_first_not_of('\0') == std::string_view::npos;
}

PacketReader::Outcome PacketReader::next_carefully(Mark start) {
    try {
        for (;;) {
            go_to(start);
            lacks_metadata_ = false;
            const Decoded outcome = decode_event();
            const uint64_t end = decoder_.position;
            if (outcome == Decoded::invalid) return fail(start, lacks_metadata_ ? cause_ : decoder_.cause());
            if (outcome == Decoded::done) {
                if (end == start.position)
                    return fail(start, "an event takes no space, so the packet would never end");
                return is_cut_ && is_padding(start) ? fail(start, "") : Outcome::event;
            }
            if (end > content_end_) {
                // A stream without packet sizes can only end on a whole byte.
                const bool fills_last_byte =
                    content_end_ - start.position < 8 && !(decoder_.roles_seen & bit_of(Role::content_size));
                go_to(start);
                return fills_last_byte ? Outcome::end
                                       : fail(start, "an event goes beyond the end of its packet");
            }
            if ((end - start.position) / 8 > limits::event_bytes) {
                return fail(start, "an event is larger than " + text::format_size(limits::event_bytes));
            }
            // Doubling keeps the repeated attempts at a long event linear in all.
            const uint64_t doubled = 2 * std::max(decoder_.limit, start.position) - start.position;
            load(start.position, std::max(end, std::min(doubled, content_end_)));
            if (decoder_.limit < end) return fail(start, "the file has shrunk");
        }
    } catch (const SystemError& error) {
        recoveries_ = max_recoveries;
        return fail(start, error.what());
    }
}

/// Events have no marker, so a candidate counts only if many events follow from it within the packet's time.
bool PacketReader::events_start_at(Mark candidate) {
    go_to(candidate);
    if (decode_event() != Decoded::done || decoder_.position == candidate.position) return false;
    const Mark second = mark();
    if (second.position == content_end_)
        return event_.cycles >= candidate.clock && event_.cycles <= *end_clock_;
    // Garbage that happens to end where a true event starts has a time that does not fit before it.
    go_to({second.position, candidate.clock});
    if (decode_event() != Decoded::done || event_.cycles < second.clock || second.clock < candidate.clock)
        return false;
    for (unsigned count = 0; count < confirming_events && decoder_.position != content_end_; ++count) {
        const uint64_t before = event_.cycles;
        if (decode_event() != Decoded::done || event_.cycles < before) return false;
    }
    return event_.cycles <= *end_clock_;
}

void PacketReader::read_past_content() {
    content_end_ = packet_end_;
    horizon_ = UINT64_MAX;
    is_cut_ = true;
}

/// Whether the content's size is wrong, not the event at `start`; if so, the packet is read on as a cut one.
/// A damaged event may reach into the padding too, but no event follows it there.
bool PacketReader::events_overrun_content(Mark start) {
    const uint64_t stated_end = content_end_;
    if (packet_end_ <= stated_end) return false;
    read_past_content();
    const bool overruns =
        next_carefully(start) == Outcome::event && decoder_.position > stated_end &&
        (bytes_for(decoder_.position) * 8 == packet_end_ || next_carefully(mark()) == Outcome::event);
    if (!overruns) {
        content_end_ = stated_end;
        is_cut_ = false;
    }
    load(start.position, start.position + 1);
    return overruns;
}

Notice PacketReader::recover() {
    const Mark start = mark();
    Notice notice{.file = event_.file->path,
                  .text = fmt::format("offset {}: {}", event_.packet_offset + start.position / 8, cause_),
                  .stream = event_.stream};
    Mark next{content_end_, start.clock};
    if (stream_ != nullptr && end_clock_ && ++recoveries_ <= max_recoveries) {
        try {
            if (const uint64_t stated_end = content_end_; events_overrun_content(start)) {
                notice.text =
                    fmt::format("offset {}: the packet's content, {} bits, is smaller than its events",
                                event_.packet_offset, stated_end);
                go_to(start);
                cause_.clear();
                return notice;
            }
            const uint64_t last = std::min(content_end_, start.position + 8 * searched_bytes);
            load(start.position, std::min(content_end_, last + 8 * searched_bytes * confirming_events));
            uint64_t position = start.position / 8 * 8 + 8;
            while (position < last && !events_start_at({position, start.clock})) position += 8;
            if (position < last) next.position = position;
        } catch (const SystemError& error) {
            notice.text += std::string("; ") + error.what();
        }
    }
    if (stream_ != nullptr)
        notice.text += "; skipped " + text::count_of(bytes_for(next.position - start.position), "byte");
    go_to(next);
    cause_.clear();
    return notice;
}

}  // namespace furrow::ctf
