#include "ctf/reader/file_scanner.hpp"

#include <fmt/core.h>

#include "ctf/index.hpp"
#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf {
namespace {

using State = PacketHeader::State;

constexpr size_t header_window = 2048;
constexpr size_t search_window = 64 << 10;

}  // namespace

/// The index only suggests offsets. What counts is the header found there, so a wrong one costs only time.
class FileScanner::Index {
public:
    explicit Index(FileScanner& scanner) : scanner_(scanner) {
        try {
            file_ = os::File(index_path(scanner.file_->path), O_RDONLY | O_NONBLOCK);
            std::string header(index_header_size, '\0');
            header.resize(file_.read_at(0, header.data(), header.size()));
            entry_size_ = decode_index_header(header).value_or(0);
            if (entry_size_ != 0)
                count_ =
                    (std::max<uint64_t>(file_.size(), index_header_size) - index_header_size) / entry_size_;
        } catch (const SystemError&) {
            count_ = 0;
        }
    }

    uint64_t count() const { return count_; }

    /// The packet that an entry describes, if it is there.
    std::optional<Packet> confirmed(uint64_t number) const {
        std::string bytes(entry_size_, '\0');
        try {
            bytes.resize(file_.read_at(index_header_size + number * entry_size_, bytes.data(), bytes.size()));
        } catch (const SystemError&) {
            return std::nullopt;
        }
        const IndexEntry entry = decode_index_entry(bytes);
        const StreamFile& file = *scanner_.file_;
        if (entry.offset >= file.size || entry.packet_bits / 8 > file.size - entry.offset)
            return std::nullopt;
        const PacketHeader header = scanner_.reader_.read_header(file, entry.offset);
        if (header.state != State::sound || header.begin == no_time ||
            header.content_bits != entry.content_bits)
            return std::nullopt;
        if (entry.content_bits > entry.packet_bits || header.packet_bits != entry.packet_bits)
            return std::nullopt;
        return Packet{
            .file = &file, .offset = entry.offset, .content_bits = entry.content_bits, .header = header};
    }

private:
    FileScanner& scanner_;
    os::File file_;
    size_t entry_size_ = 0;
    uint64_t count_ = 0;
};

FileScanner::FileScanner(const StreamFile& file, bool keeps_file_open)
    : file_(&file), keeps_file_open_(keeps_file_open), reader_({header_window, keeps_file_open}) {}

void FileScanner::jump(uint64_t offset) { content_end_ = offset_ = offset; }

/// The first sound header at or after `from`.
std::optional<uint64_t> FileScanner::search(uint64_t from) {
    const std::string& magic = file_->trace->layout->magic;
    Window window({search_window, keeps_file_open_});
    try {
        while (!magic.empty()) {
            const std::string_view bytes = window.load(*file_, from, magic.size());
            if (bytes.size() < magic.size()) break;
            const size_t found = bytes.find(magic);
            if (found != std::string_view::npos && is_packet_boundary(from + found)) return from + found;
            from += found != std::string_view::npos ? found + 1 : bytes.size() - magic.size() + 1;
        }
    } catch (const SystemError&) {
        // The caller reports that nothing more could be read.
    }
    return std::nullopt;
}

bool FileScanner::is_packet_boundary(uint64_t offset) {
    if (offset == file_->size) return true;
    const PacketHeader header = reader_.read_header(*file_, offset);
    // An event may hold the magic number by chance, but hardly the UUID after it.
    return header.state == State::sound &&
           (!header.has_foreign_uuid || reader_.read_header(*file_, 0).has_foreign_uuid);
}

/// Sets the packet's extent from its claims, or says what is wrong with them.
std::optional<std::string> FileScanner::measure(Packet& packet) {
    const PacketHeader& header = packet.header;
    const uint64_t left = file_->size - packet.offset;
    packet.content_bits = header.content_bits.value_or(header.packet_bits.value_or(left * 8));
    packet.size = bytes_for(header.packet_bits.value_or(packet.content_bits));
    if (header.packet_bits.value_or(0) % 8 != 0)
        return fmt::format("the packet's size, {} bits, is not whole bytes", *header.packet_bits);
    if (packet.content_bits < header.bits)
        return fmt::format("the packet's content, {} bits, is smaller than its header", packet.content_bits);
    if (bytes_for(packet.content_bits) > packet.size) {
        return fmt::format("the packet's content, {} bits, is larger than the packet, {} bits",
                           packet.content_bits, packet.size * 8);
    }
    if (packet.size == 0) return "the packet takes no space";
    if (packet.size > left)
        return fmt::format("the file ends {} into a packet of {}", text::count_of(left, "byte"),
                           text::format_count(packet.size));
    return std::nullopt;
}

std::optional<Packet> FileScanner::next(std::vector<Notice>& notices) {
    const bool is_live = file_->trace->is_live;
    const uint64_t expected = offset_;
    while (offset_ < file_->size) {
        Packet packet{.file = file_,
                      .offset = offset_,
                      .follows_damage = offset_ > expected,
                      .header = reader_.read_header(*file_, offset_)};
        const PacketHeader& header = packet.header;
        const auto report = [&](const std::string& cause) {
            notices.push_back(
                {.file = file_->path, .text = fmt::format("offset {}: {}", packet.offset, cause)});
        };
        if (is_live && (header.may_mend() || reader_.lacks_metadata())) return std::nullopt;

        const bool is_decoded = header.state == State::sound || header.state == State::blemished;
        const std::optional<std::string> fault = is_decoded ? measure(packet) : std::nullopt;
        // One wrong identifier in the header is tolerated if the packet's size leads to the next packet.
        if (!is_decoded || (header.state == State::blemished &&
                            (fault || !is_packet_boundary(packet.offset + packet.size)))) {
            const uint64_t found =
                search(content_end_ < offset_ ? content_end_ : offset_ + 1).value_or(file_->size);
            const bool skips = found > offset_ && header.state != State::incomplete;
            report(header.fault + (skips ? "; skipped " + text::count_of(found - offset_, "byte") : ""));
            jump(found);
            continue;
        }
        if (header.state == State::blemished) report(header.fault);
        if (fault) {
            const bool is_unfinished = packet.size > file_->size - packet.offset;
            const std::optional<uint64_t> found =
                search(packet.offset + std::max<uint64_t>(header.bits / 8, 1));
            if (is_live && is_unfinished && !found) return std::nullopt;
            report(is_unfinished && found
                       ? fmt::format("the packet's size, {} bytes, goes beyond the file", packet.size)
                       : *fault);
            packet.size = found.value_or(file_->size) - packet.offset;
            packet.is_cut = packet.content_bits < header.bits || packet.content_bits > packet.size * 8;
            if (packet.is_cut) packet.content_bits = packet.size * 8;
        }
        offset_ = packet.offset + packet.size;
        content_end_ = packet.offset + std::max<uint64_t>(bytes_for(packet.content_bits), 1);
        return packet;
    }
    return std::nullopt;
}

void FileScanner::skip_to(int64_t time) {
    const Index index(*this);
    uint64_t low = 0;
    for (uint64_t high = index.count(); high - low > 1;) {
        const uint64_t middle = low + (high - low) / 2;
        const std::optional<Packet> packet = index.confirmed(middle);
        (packet && packet->header.begin < time ? low : high) = middle;
    }
    if (low > 0) {
        const std::optional<Packet> before = index.confirmed(low - 1);
        const std::optional<Packet> after = index.confirmed(low);
        if (before && after && before->header.begin < time && before->offset < after->offset)
            jump(before->offset);
    }

    std::vector<Notice> outside_the_range;
    std::array<uint64_t, 2> latest{offset_, offset_};
    while (const std::optional<Packet> packet = next(outside_the_range)) {
        if (packet->header.begin == no_time || packet->header.begin >= time) break;
        latest = {latest[1], packet->offset};
        outside_the_range.clear();
    }
    jump(latest[0]);
}

void FileScanner::skip_to_last_events() {
    const Index index(*this);
    for (uint64_t back = 1; back <= index.count(); back *= 2) {
        const std::optional<Packet> packet = index.confirmed(index.count() - back);
        if (!packet || !packet->has_events()) continue;
        jump(packet->offset);
        break;
    }
    std::vector<Notice> passed;
    uint64_t last = offset_;
    while (const std::optional<Packet> packet = next(passed)) {
        if (packet->has_events()) last = packet->offset;
        passed.clear();
    }
    jump(last);
}

}  // namespace furrow::ctf
