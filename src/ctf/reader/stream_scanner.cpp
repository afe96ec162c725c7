#include "ctf/reader/stream_scanner.hpp"

#include <fmt/core.h>

namespace furrow::ctf {
namespace {

/// How far a counter has gone forward; zero if it seems to have gone back.
uint64_t increase(const PacketHeader::Counter& before, const PacketHeader::Counter& after) {
    const uint64_t difference = (after.value - before.value) & after.mask;
    return after.value < before.value && difference > after.mask / 2 ? 0 : difference;
}

}  // namespace

void StreamScanner::start() {
    const auto& files = stream_->files;
    // The file before the one that holds the time is kept too, as FileScanner::skip_to() keeps a packet.
    while (seeks() && file_number_ + 2 < files.size() && files[file_number_ + 2]->begin < range_.begin) {
        finished_bytes_ += files[file_number_++]->size;
    }
    file_.emplace(*files[file_number_], keeps_file_open_);
    if (seeks()) file_->skip_to(range_.begin);
    has_skipped_ = progress() > 0;
}

std::optional<Packet> StreamScanner::next_in_files(std::vector<Notice>& notices) {
    if (!file_) start();
    for (;;) {
        if (std::optional<Packet> packet = file_->next(notices)) return packet;
        if (file_number_ + 1 == stream_->files.size()) return std::nullopt;
        finished_bytes_ += file_->file().size;
        file_.emplace(*stream_->files[++file_number_], keeps_file_open_);
        earlier_file_.reset();
        earlier_packet_.reset();
        if (previous_ && file_->file().begin <= previous_->header.begin) {
            earlier_file_.emplace(*previous_->file, false);
            earlier_file_->skip_to(file_->file().begin);
        }
        if (seeks() && file_->file().begin < range_.begin) {
            file_->skip_to(range_.begin);
            // What was skipped is not lost.
            if (file_->offset() > 0) previous_.reset();
            has_skipped_ |= file_->offset() > 0;
        }
    }
}

bool StreamScanner::is_repeated(const Packet& packet) {
    if (!earlier_file_) return false;
    const auto key = [](const PacketHeader& header) {
        return std::pair(header.begin, header.sequence_number ? header.sequence_number->value : 0);
    };
    std::vector<Notice> reported_before;
    while (!earlier_packet_ || key(earlier_packet_->header) < key(packet.header)) {
        earlier_packet_ = earlier_file_->next(reported_before);
        if (!earlier_packet_) {
            earlier_file_.reset();
            return false;
        }
    }
    const bool is_same = packet.repeats(*earlier_packet_);
    if (is_same) earlier_packet_.reset();
    return is_same;
}

void StreamScanner::note_losses(const Packet& packet, std::vector<Notice>& notices) const {
    const PacketHeader& now = packet.header;
    // LTTng leaves out the packets that it has overwritten. Furrow counts their events in the first packet
    // that has any; a buffer that was merely full is reported only after all that it held.
    const bool is_overwriting = follows_empty_start_ && packet.has_events() &&
                                packet.file->trace->layout->type.environment_text("furrow_version");
    const auto note = [&](Notice::Kind kind, uint64_t count, int64_t begin, int64_t end) {
        if (begin != no_time && end != no_time && (end < range_.begin || begin > range_.end)) return;
        notices.push_back({.kind = kind,
                           .file = packet.file->path,
                           .count = count,
                           .begin = begin,
                           .end = end,
                           .is_overwriting = is_overwriting && kind == Notice::Kind::discarded_events});
    };
    if (!previous_) {
        if (has_skipped_ || !now.discarded_events || now.discarded_events->value == 0) return;
        // If earlier packets are gone, it is not known when these events were discarded.
        const bool is_first = now.sequence_number && now.sequence_number->value == 0;
        return note(Notice::Kind::discarded_events, is_first ? now.discarded_events->value : 0, now.begin,
                    now.end);
    }
    const PacketHeader& before = previous_->header;
    if (now.discarded_events && before.discarded_events) {
        const uint64_t count = increase(*before.discarded_events, *now.discarded_events);
        if (count > 0) note(Notice::Kind::discarded_events, count, before.end, now.end);
    }
    if (now.sequence_number && before.sequence_number && !packet.follows_damage) {
        const uint64_t step = increase(*before.sequence_number, *now.sequence_number);
        if (step > 1) note(Notice::Kind::lost_packets, step - 1, before.end, now.begin);
    }
}

std::optional<Packet> StreamScanner::next(std::vector<Notice>& notices) {
    if (is_past_range_) return std::nullopt;
    const size_t first_notice = notices.size();
    std::optional<Packet> packet = next_in_files(notices);
    while (packet && is_repeated(*packet)) packet = next_in_files(notices);
    // One packet past the range is read, because some tracers let an event stray before its packet.
    if (packet && previous_ && previous_->header.begin > range_.end && packet->header.begin > range_.end) {
        is_past_range_ = true;
        packet.reset();
    }
    if (packet) {
        note_losses(*packet, notices);
        follows_empty_start_ = !previous_ && !has_skipped_ && !packet->has_events();
        previous_ = packet;
    }
    for (size_t number = first_notice; number < notices.size(); ++number) notices[number].stream = stream_;
    return packet;
}

Notice TimeChecker::warning(const Stream& stream, const StreamFile& file, uint64_t packet_offset,
                            int64_t time) {
    return {.kind = Notice::Kind::warning,
            .file = file.path,
            .text = fmt::format("packet at offset {}: time steps backwards to {}; events may be out of order",
                                packet_offset, format_seconds(time)),
            .stream = &stream};
}

}  // namespace furrow::ctf
