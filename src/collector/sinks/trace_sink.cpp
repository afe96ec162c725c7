#include "collector/sinks/trace_sink.hpp"

namespace furrow::collector {

void TraceSink::start_over(std::string preamble) {
    preamble_ = std::move(preamble);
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
