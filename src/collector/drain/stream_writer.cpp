#include "collector/drain/stream_writer.hpp"

#include <cstring>

#include "os/pages.hpp"

namespace furrow::collector {

StreamWriter::StreamWriter(const ChannelOutput& channel, uint32_t number, uint32_t cpu)
    : channel_(channel), number_(number) {
    Progress saved;
    if (channel_.progress &&
        channel_.progress.read_at(number * progress_stride, &saved, sizeof saved) == sizeof saved &&
        saved.file.is(shm::Magic::progress)) {
        progress_ = saved;
        if (progress_.chunk != channel_.checkpoint.chunk) enter_chunk();
        start_anew_if_cut();
        channel_.folder.cut_back(file_name(), progress_.place);
        take_acknowledgements(true);
    } else {
        enter_chunk();
        progress_.time = channel.start_time;
        progress_.cpu = cpu;
    }
}

/// Whether we split the stream into files. A relay does that itself, but only with a limit on their number.
bool StreamWriter::splits_files() const noexcept {
    return channel_.file_size != 0 && (channel_.file_count == 0 || !channel_.folder.reuses_files());
}

std::string StreamWriter::file_name() const {
    const std::string name = channel_.name + "_" + std::to_string(number_);
    return splits_files() ? name + "_" + std::to_string(progress_.file_number) : name;
}

void StreamWriter::enter_chunk() noexcept {
    progress_.chunk = channel_.checkpoint.chunk;
    progress_.file_number = 0;
    progress_.place = {};
    written_keys_.clear();
}

bool StreamWriter::forget_deleted_file() {
    if (channel_.folder.holds(file_name(), progress_.place)) return false;
    progress_.place = {};
    written_keys_.clear();
    return true;
}

void StreamWriter::start_anew_if_cut() {
    if (forget_deleted_file())
        channel_.folder.note_failure(
            "the trace's file " + file_name() +
            " was deleted or cut short while it was being written, and has been begun anew");
}

WrittenKeys& StreamWriter::written_keys() noexcept {
    constexpr size_t max_keys = 1U << 18U;
    // With a limit on their size, any packet may be the first of a file.
    if (!written_keys_.empty() && (channel_.file_size != 0 || written_keys_.size() > max_keys))
        written_keys_.clear();
    return written_keys_;
}

void StreamWriter::clear() noexcept {
    enter_chunk();
    progress_.sequence_number = channel_.folder.number_after_clearing(progress_.sequence_number);
    progress_.reported = progress_.unacknowledged = 0;
    progress_.tally = {};
}

void StreamWriter::save() const {
    if (!channel_.progress) return;
    // Only a successor needs it, so a failure is no reason to stop. Its page, once written, cannot fail.
    [[maybe_unused]] const ssize_t written =
        pwrite(channel_.progress.descriptor(), &progress_, sizeof progress_,
               static_cast<off_t>(number_ * progress_stride));
}

void StreamWriter::count_losses(Loss cause, uint64_t count_unchecked) noexcept {
    // More than one CPU can lose in a day is taken for a stray store.
    constexpr uint64_t max_plausible = uint64_t{1} << 43U;
    uint64_t& seen = progress_.counts_seen[static_cast<size_t>(cause)];
    const uint64_t growth = count_unchecked - std::exchange(seen, count_unchecked);
    if (growth > max_plausible) {
        ++progress_.tally[Loss::damaged];
    } else {
        progress_.tally[cause] += growth;
    }
}

/// A small packet right after a large one is the rest of a round. Its padding keeps the file's end aligned.
bool StreamWriter::is_for_direct_write(const Packet& packet) {
    const bool is_large = packet.bytes.size() >= DirectWrites::smallest_packet;
    return (std::exchange(was_last_packet_large_, is_large) || is_large) && packet.events > 0 &&
           channel_.may_wait && channel_.file_size == 0 &&
           channel_.folder.wants_direct_write(packet.bytes.size());
}

bool StreamWriter::append(const Packet& packet, uint64_t discarded) {
    const bool is_direct = is_for_direct_write(packet);
    const uint64_t end = progress_.place.bytes + packet.bytes.size();
    const size_t padding = is_direct ? os::round_up(end, DirectWrites::alignment) - end : 0;
    std::memset(packet.bytes.data() + packet.bytes.size(), 0, padding);
    const std::string_view bytes(reinterpret_cast<const char*>(packet.bytes.data()),
                                 packet.bytes.size() + padding);
    const PacketHeader header{ctf::packet_magic,
                              channel_.uuid,
                              channel_.number,
                              number_,
                              packet.begin_time,
                              packet.end_time,
                              packet.bytes.size() * 8,
                              bytes.size() * 8,
                              progress_.sequence_number,
                              discarded,
                              packet.cpu};
    std::memcpy(packet.bytes.data(), &header, sizeof header);
    const StreamFile file{key(), file_name(), channel_.file_size, splits_files() ? 0 : channel_.file_count,
                          is_direct};
    if (!channel_.folder.append(file, progress_.place, bytes, packet.events)) return false;
    ++progress_.sequence_number;
    progress_.time = packet.end_time;
    progress_.cpu = packet.cpu;
    progress_.reported = discarded;
    progress_.tally.bytes += bytes.size();
    return true;
}

/// The empty packet ends at `time` or as soon as it can, and by `next_time`. It begins strictly between its
/// neighbours: when babeltrace2 joins a stream's files, it swaps packets that begin together.
bool StreamWriter::append_empty(uint64_t time, uint64_t discarded, uint64_t next_time) {
    std::array<std::byte, sizeof(PacketHeader)> bytes{};
    const uint64_t begin = std::min(progress_.time + 1, next_time);
    return append({bytes, 0, begin, std::min(std::max(time, begin + 1), next_time),
                   static_cast<uint32_t>(progress_.cpu)},
                  discarded);
}

/// Readers report the difference between two packets' counts, so a file's first packet must add none.
bool StreamWriter::begin_file(uint64_t next_time) {
    return progress_.place.packets > 0 || progress_.tally.lost() == progress_.reported ||
           append_empty(0, progress_.reported, next_time);
}

void StreamWriter::make_space_in_file(uint64_t bytes) {
    if (!splits_files() || progress_.place.packets == 0 ||
        progress_.place.bytes + bytes <= channel_.file_size)
        return;
    if (++progress_.file_number == channel_.file_count) progress_.file_number = 0;
    progress_.place = {};
    // A successor must know which file may hold a packet too many.
    save();
}

void StreamWriter::write(const Packet& packet, shm::Position tail) {
    first_time_ = std::min(first_time_, packet.begin_time);
    make_space_in_file(packet.bytes.size());
    const bool has_file = begin_file(packet.begin_time);
    const uint64_t unacknowledged = channel_.folder.awaiting_acknowledgement(packet.events);
    progress_.tail = tail;
    progress_.tally.kept += packet.events;
    progress_.unacknowledged += unacknowledged;
    // No successor can take back what has been sent, so it must not send it again.
    if (unacknowledged != 0) save();
    if (has_file && append(packet, progress_.tally.lost())) return;
    progress_.tally.kept -= packet.events;
    progress_.unacknowledged -= unacknowledged;
    progress_.tally[Loss::unwritable] += packet.events;
    written_keys_.clear();
}

void StreamWriter::take_acknowledgements(bool is_last) {
    if (progress_.unacknowledged == 0) return;
    const Unacknowledged unacknowledged = channel_.folder.unacknowledged(key());
    progress_.unacknowledged = std::min(progress_.unacknowledged, unacknowledged.events);
    if (unacknowledged.is_final || is_last) {
        progress_.tally.kept -= progress_.unacknowledged;
        progress_.tally[Loss::unwritable] += std::exchange(progress_.unacknowledged, 0);
    }
    save();
}

void StreamWriter::announce(uint64_t time) {
    progress_.time = std::max(progress_.time, time);
    append_empty(time, progress_.reported);
}

void StreamWriter::tell_quiet(uint64_t time) {
    progress_.time = std::max(progress_.time, time);
    channel_.folder.tell_quiet(key(), progress_.time);
}

void StreamWriter::report_losses(uint64_t time) {
    const uint64_t lost = progress_.tally.lost();
    if (lost == progress_.reported || !wait_for_space()) return;
    make_space_in_file(sizeof(PacketHeader));
    if (!begin_file(UINT64_MAX) || append_empty(time, lost)) return;
    if (channel_.folder.amend_discarded(file_name(), progress_.place, lost)) progress_.reported = lost;
}

}  // namespace furrow::collector
