#include "pack/file_splitter.hpp"

#include <map>

#include "analysis/model/flat_fields.hpp"
#include "ctf/reader/file_scanner.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::pack {
namespace {

namespace packed = ctf::packed;

/// Larger frames pack a little better, but a reader holds one for each stream.
constexpr uint64_t frame_size = packed::max_frame_size / 2;
constexpr uint8_t time_group = 0;

class FileSplitter {
public:
    FileSplitter(const ctf::TraceFile& file, const FrameSink& take)
        : file_(file.file), stream_(file.stream), take_(take) {}

    uint64_t run() {
        if (stream_ != nullptr) {
            ctf::FileScanner scanner(file_, true);
            std::vector<ctf::Notice> damage;
            while (const std::optional<ctf::Packet> packet = scanner.next(damage)) {
                damage.clear();
                add_packet(*packet);
            }
        }
        add_bytes_up_to(file_.size);
        flush();
        return events_;
    }

private:
    /// A number that is whole bytes wide.
    struct Number {
        const ctf::Node* node;
        uint8_t width;
        uint8_t group;
    };
    struct EventClass {
        /// In the order in which they are stored.
        std::vector<Number> numbers;
        /// Of its latest event: the start of the frame, and the index of the shape there.
        uint64_t latest_frame = UINT64_MAX;
        uint32_t latest_shape = 0;
    };

    EventClass describe(const ctf::EventLayout& layout) {
        std::vector<analysis::FlatField> fields = analysis::flat_fields(layout);
        std::ranges::stable_sort(fields, {}, &analysis::FlatField::scope);
        EventClass type;
        for (const analysis::FlatField& field : fields) {
            const ctf::Node& node = *field.node;
            if (field.is_in_packet() || node.kind > ctf::Kind::real ||
                node.storage != ctf::Node::Storage::placed || node.type->bits % 8 != 0)
                continue;
            // The old address of realloc() is one that malloc() gave.
            const std::string name = field.name == "in_ptr" ? "ptr" : field.name;
            const size_t number = groups_.try_emplace(name, groups_.size()).first->second;
            type.numbers.push_back({&node, static_cast<uint8_t>(node.type->bits / 8),
                                    static_cast<uint8_t>(1 + number % (packed::group_count - 1))});
        }
        return type;
    }

    void add_packet(const ctf::Packet& packet) {
        if (packet.offset < position_) return;
        add_bytes_up_to(packet.offset);
        add_head(ctf::bytes_for(packet.header.bits));
        reader_.open(*stream_, packet, {});
        for (uint64_t start = reader_.mark().position; reader_.next() == ctf::PacketReader::Outcome::event;
             start = reader_.mark().position) {
            ++events_;
            add_event(reader_.event(), ctf::bytes_for(start));
        }
    }

    /// As words, since most of them change little from packet to packet.
    void add_head(uint64_t size) {
        constexpr uint8_t word = 4;
        constexpr uint64_t longest = 1024;
        if (size == 0 || size > longest) return;
        make_room(size);
        frame_.heads.push_back(
            {static_cast<uint32_t>(position_ - frame_start_), static_cast<uint32_t>(size)});
        shape_.assign(size / word, {.width = word, .group = packed::group_count - 1});
        if (size % word != 0)
            shape_.push_back({.width = static_cast<uint8_t>(size % word), .group = packed::group_count - 1});
        add_record(number_of_shape(), size);
    }

    /// `start` is in bytes from the packet's start, as all places here are.
    void add_event(const ctf::Event& event, uint64_t start) {
        const uint64_t end = ctf::bytes_for(event.end);
        add_bytes_up_to(event.packet_offset + start);
        if (end == start || end - start > frame_size / 2) return;
        make_room(end - start);
        shape_.clear();
        uint64_t place = start;
        const auto add_piece = [&](uint64_t begin, packed::Piece piece) {
            if (begin > place) {
                shape_.emplace_back();
                frame_.lengths.push_back(static_cast<uint32_t>(begin - place));
            }
            if (piece.width != 0) shape_.push_back(piece);
            place = begin + piece.width;
        };
        const ctf::CompactHeader& compact = event.layout->stream->compact_header;
        if (compact.bits != 0 && compact.bits % 8 == 0 && event.start == 8 * start + compact.bits) {
            const uint64_t word = io::load_little_endian(reinterpret_cast<const char*>(event.origin + start));
            add_piece(start,
                      {static_cast<uint8_t>(compact.bits / 8), static_cast<uint8_t>(compact.timestamp_shift),
                       time_group, word & ((uint64_t{1} << compact.timestamp_shift) - 1)});
        } else if (event.start / 8 > start && event.start / 8 - start <= longest_header) {
            // Any other header has its time in some of these words.
            while (place < event.start / 8)
                add_piece(place,
                          {.width = static_cast<uint8_t>((event.start / 8 - place - 1) % 4 + 1),
                           .group = static_cast<uint8_t>(packed::group_count - 2 - (place - start) / 4)});
        }
        EventClass& type = classes_.get(*event.layout, [&] { return describe(*event.layout); });
        for (const Number& number : type.numbers) {
            const uint64_t position = event.field(*number.node).position();
            if (position % 8 == 0 && position / 8 >= place)
                add_piece(position / 8, {.width = number.width, .group = number.group});
        }
        add_piece(end, {});
        if (std::exchange(type.latest_frame, frame_start_) != frame_start_ ||
            frame_.shapes[type.latest_shape] != shape_)
            type.latest_shape = number_of_shape(event.layout);
        add_record(type.latest_shape, end - start);
    }

    void add_bytes_up_to(uint64_t end) {
        while (position_ < end) {
            make_room(1);
            const uint64_t size = std::min(end, frame_start_ + frame_size) - position_;
            shape_.assign(1, {});
            frame_.lengths.push_back(static_cast<uint32_t>(size));
            add_record(number_of_shape(), size);
        }
    }

    uint32_t number_of_shape(const ctf::EventLayout* layout = nullptr) {
        const auto [entry, is_new] = shape_numbers_.try_emplace({layout, shape_}, frame_.shapes.size());
        if (is_new) frame_.shapes.push_back(shape_);
        return entry->second;
    }

    void add_record(uint32_t shape, uint64_t size) {
        frame_.records.push_back(shape);
        position_ += size;
    }

    void make_room(uint64_t size) {
        if (position_ + size > frame_start_ + frame_size) flush();
    }

    void flush() {
        const uint64_t size = position_ - frame_start_;
        if (size == 0) return;
        frame_.bytes = window_.load(file_, frame_start_, size, position_).substr(0, size);
        if (frame_.bytes.size() != size)
            throw Error(text::printable(file_.path.string()) + " has shrunk while it was read");
        take_(std::exchange(frame_, {}));
        shape_numbers_.clear();
        frame_start_ = position_;
    }

    static constexpr uint64_t longest_header = 32;

    const ctf::StreamFile& file_;
    const ctf::Stream* stream_;
    const FrameSink& take_;
    ctf::PacketReader reader_{{128 << 10, true}};
    ctf::Window window_{{frame_size, true}};
    ctf::PerClass<EventClass> classes_;
    std::map<std::string, size_t> groups_;
    uint64_t events_ = 0;

    packed::SplitFrame frame_;
    /// In the file: where the frame starts, and where its records end.
    uint64_t frame_start_ = 0;
    uint64_t position_ = 0;
    /// By class too, so that the fields of different classes never share a column.
    std::map<std::pair<const ctf::EventLayout*, packed::Shape>, uint32_t> shape_numbers_;
    /// That of the record at hand.
    packed::Shape shape_;
};

}  // namespace

uint64_t split_file(const ctf::TraceFile& file, const FrameSink& take) {
    return FileSplitter(file, take).run();
}

void split_bytes(std::string_view bytes, const FrameSink& take) {
    for (size_t start = 0; start < bytes.size(); start += packed::max_frame_size) {
        const std::string_view part = bytes.substr(start, packed::max_frame_size);
        take({std::string(part), {packed::Shape(1)}, {0}, {static_cast<uint32_t>(part.size())}, {}});
    }
}

}  // namespace furrow::pack
