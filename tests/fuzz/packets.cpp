// The input is metadata, the line "--stream--", then a stream file.

#include <random>

#include "ctf/reader/time_span.hpp"
#include "filter/compiler.hpp"
#include "reading.hpp"
#include "support/scratch_folder.hpp"

namespace furrow::fuzz::packets_target {
namespace {

constexpr std::string_view separator = "--stream--\n";

struct Joiner final : ctf::RecordConsumer {
    bool consume(std::span<const ctf::Record* const> records) override {
        for (const ctf::Record* record : records) text += record->bytes();
        return true;
    }
    bool note_progress(uint64_t) override { return true; }

    std::string text;
};

void compare_readers(ctf::Catalog& catalog, const view::LineFormat& format, const ctf::Selection& selection) {
    view::LinePrinter printer(format);
    Joiner joiner;
    ctf::read_in_parallel(catalog, selection, {&printer}, joiner);
    require(joiner.text == print(catalog, format, selection), "both ways of reading give the same events");
}

/// Packets with all the marks that recovery relies on, and LTTng's event header.
std::string framed_seed() {
    std::string input = R"(
        typealias integer { size = 8; } := u8; typealias integer { size = 16; } := u16;
        typealias integer { size = 32; } := u32; typealias integer { size = 64; } := u64;
        trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
        stream {
            packet.context := struct {
                u64 timestamp_begin; u64 timestamp_end; u16 content_size; u16 packet_size;
                u8 packet_seq_num; u8 events_discarded;
            };
            event.header := struct {
                enum : u8 { compact = 0 ... 254, extended } id;
                variant <id> { struct { u8 timestamp; } compact; struct { u8 id; u64 timestamp; } extended; } v;
            };
        };
        event { name = a; id = 0; fields := struct { u8 a[2]; string text; }; };
        event { name = b; id = 1; fields := struct { u8 n; u8 a[n]; }; };)";
    input += separator;
    const auto put = [&](uint64_t value, unsigned bytes) {
        for (unsigned byte = 0; byte < bytes; ++byte) input += static_cast<char>(value >> (8 * byte));
    };
    constexpr uint64_t pairs = 3;
    constexpr uint64_t content_bytes = 26 + pairs * 11;
    for (uint64_t packet = 0; packet < 4; ++packet) {
        put(ctf::packet_magic, 4);
        for (const uint64_t time : {10 * packet, 10 * packet + 9}) put(time, 8);
        for (const uint64_t bytes : {content_bytes, content_bytes + 4}) put(8 * bytes, 2);
        for (const uint64_t counter : {2 * packet, packet}) put(counter, 1);
        for (uint64_t pair = 0; pair < pairs; ++pair) {
            const auto time = static_cast<char>(10 * packet + pair);
            input += {0, time, 1, 2, 'x', 0, 1, time, 2, 7, 2};
        }
        put(0, 4);
    }
    return input;
}

}  // namespace

void run(std::string_view input) {
    const size_t end = input.find(separator);
    if (end == std::string_view::npos) return;
    static const testing::ScratchFolder folder;
    folder.write("metadata", input.substr(0, end));
    folder.write("stream", input.substr(end + separator.size()));
    ctf::Catalog catalog({folder.path()}, [](const ctf::Notice&) {});

    const auto format = input.size() % 3 == 0   ? view::text_format({})
                        : input.size() % 3 == 1 ? view::json_lines_format()
                                                : view::csv_format(catalog.event_classes(), false);
    compare_readers(catalog, *format, {});
    static const std::string condition = filter::compile(R"(a[1] == 2 || text == "*x")");
    const ctf::TimeRange span = ctf::find_time_span(catalog).value_or(ctf::TimeRange{});
    compare_readers(catalog, *format,
                    {.filter = condition, .range = {span.begin / 2 + span.end / 2, span.end}});
}

std::vector<std::string> seeds() {
    std::vector<std::string> inputs{framed_seed()};
    std::mt19937 random(2);
    for (const char* folder : {FURROW_FUZZ_SEEDS "/tsdl", FURROW_FUZZ_SEEDS "/ctf2"}) {
        for (const std::string& metadata : read_seeds(folder)) {
            std::string& input = inputs.emplace_back(metadata + std::string(separator));
            // Small bytes make short lengths and known ids, so that decoding gets far.
            for (int count = 0; count < 400; ++count) input += static_cast<char>(random() % 3);
        }
    }
    return inputs;
}

const bool is_added = add_target("packets", {run, seeds});

}  // namespace furrow::fuzz::packets_target
