#pragma once

#include "ctf/reader/packet_reader.hpp"

namespace furrow::ctf {

/// Finds the packets of one file by their headers, and finds its way back after a damaged one.
class FileScanner {
public:
    FileScanner(const StreamFile& file, bool keeps_file_open);

    /// Nothing at the end of the file, or of what has been written of a live one. Adds damage to `notices`.
    std::optional<Packet> next(std::vector<Notice>& notices);

    /// Moves to the last packet but one that begins before `time`, or stays at the start. The one before is
    /// wanted for its counters, and because some tracers let an event stray past its packet.
    void skip_to(int64_t time);
    /// Moves to the last packet that has events, if any has.
    void skip_to_last_events();
    void jump(uint64_t offset);

    const StreamFile& file() const { return *file_; }
    uint64_t offset() const { return offset_; }

private:
    class Index;

    std::optional<uint64_t> search(uint64_t from);
    bool is_packet_boundary(uint64_t offset);
    std::optional<std::string> measure(Packet& packet);

    const StreamFile* file_;
    bool keeps_file_open_;
    PacketReader reader_;
    uint64_t offset_ = 0;
    /// Where the content of the packet before ended. If its size was damaged, the next may be anywhere after.
    uint64_t content_end_ = 0;
};

}  // namespace furrow::ctf
