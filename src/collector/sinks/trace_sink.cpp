#include "collector/sinks/trace_sink.hpp"

namespace furrow::collector {

std::string TraceSink::wrapped(std::string_view text) const {
    if (!packet_uuid_ || text.empty()) return std::string(text);
    // CTF 1.8, section 7.1.
    struct [[gnu::packed]] Header {
        uint32_t magic = 0x75D11D57;
        uint8_t uuid[16] = {};
        uint32_t checksum = 0;
        uint32_t content_bits = 0;
        uint32_t packet_bits = 0;
        uint8_t schemes[3] = {};
        uint8_t major = 1;
        uint8_t minor = 8;
    } header;
    std::memcpy(header.uuid, packet_uuid_->data(), sizeof header.uuid);
    header.content_bits = header.packet_bits = static_cast<uint32_t>((sizeof header + text.size()) * 8);
    return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(text);
}

void TraceSink::start_over(std::string_view preamble) {
    preamble_ = wrapped(preamble);
    bytes_written_ = 0;
}

std::string TraceSink::unwritten_metadata() const {
    return bytes_written_ == 0 ? preamble_ + declarations_
                               : declarations_.substr(bytes_written_ - preamble_.size());
}

void TraceSink::note_failure(const std::string& failure) {
    const std::lock_guard lock(failure_mutex_);
    if (failure_.empty()) failure_ = failure;
}

std::string TraceSink::failure() const {
    const std::lock_guard lock(failure_mutex_);
    return failure_;
}

ctf::IndexEntry TraceSink::index_entry_of(std::string_view packet, uint64_t offset) {
    const auto header = shm::load<PacketHeader>(packet.data());
    return {offset,
            header.packet_size,
            header.content_size,
            header.timestamp_begin,
            header.timestamp_end,
            header.events_discarded,
            header.stream_id,
            header.stream_instance_id,
            header.packet_seq_num};
}

}  // namespace furrow::collector
