// The input is one byte that chooses a time, then the index file of a fixed trace.

#include "ctf/index.hpp"

#include "ctf/reader/time_span.hpp"
#include "reading.hpp"
#include "support/scratch_folder.hpp"

namespace furrow::fuzz::index_target {
namespace {

constexpr uint32_t packet_count = 16;
constexpr uint32_t packet_bits = 320;

/// Packet n has two events, at the times 16n + 1 and 16n + 2.
void write_trace(const testing::ScratchFolder& folder) {
    folder.write("metadata", R"(
        typealias integer { size = 32; } := u32; typealias integer { size = 64; } := u64;
        trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
        stream {
            packet.context := struct {
                u32 packet_size; u64 timestamp_begin; u32 content_size; u32 events_discarded;
            };
            event.header := struct { u32 timestamp; };
        };
        event { name = tick; fields := struct { u32 number; }; };)");
    std::string stream;
    for (uint32_t packet = 0; packet < packet_count; ++packet) {
        for (const uint32_t word : {ctf::packet_magic, packet_bits, 16 * packet, 0U, packet_bits, packet / 3,
                                    16 * packet + 1, 2 * packet, 16 * packet + 2, 2 * packet + 1}) {
            for (unsigned shift = 0; shift < 32; shift += 8) stream += static_cast<char>(word >> shift);
        }
    }
    folder.write("stream", stream);
}

std::string read_from(const testing::ScratchFolder& folder, int64_t begin) {
    std::string notices;
    ctf::Catalog catalog({folder.path()}, [&](ctf::Notice notice) {
        notice.file = notice.file.filename();
        notices += describe(notice, ctf::format_seconds);
    });
    const std::optional<ctf::TimeRange> span = ctf::find_time_span(catalog);
    require(span && span->begin == 1 && span->end == 242, "an index does not change the time span");
    const std::string events = print(catalog, *view::json_lines_format(), {.range = {begin, INT64_MAX}});
    return events + notices;
}

}  // namespace

void run(std::string_view input) {
    if (input.empty()) return;
    static const testing::ScratchFolder plain;
    static const testing::ScratchFolder indexed;
    if (is_empty(plain.path())) {
        write_trace(plain);
        write_trace(indexed);
    }
    indexed.write("index/stream.idx", input.substr(1));
    const int64_t begin = static_cast<unsigned char>(input[0]);
    require(read_from(indexed, begin) == read_from(plain, begin), "an index changes no event and no notice");
}

std::vector<std::string> seeds() {
    std::string input = "\x90" + ctf::encode_index_header();
    for (uint64_t packet = 0; packet < packet_count; ++packet) {
        input += ctf::encode_index_entry(
            {packet * packet_bits / 8, packet_bits, packet_bits, 16 * packet, 16 * packet + 3});
    }
    return {input};
}

const bool is_added = add_target("index", {run, seeds});

}  // namespace furrow::fuzz::index_target
