// A packed trace: the body of a frame, the stored symbols, and the whole file.

#include <fstream>
#include <random>

#include "ctf/packed/archive.hpp"
#include "ctf/packed/compression.hpp"
#include "ctf/packed/frame_decoder.hpp"
#include "ctf/packed/frame_encoder.hpp"
#include "io/byte_reader.hpp"
#include "os/error.hpp"
#include "os/file.hpp"
#include "support/scratch_folder.hpp"
#include "symbols/stored_answers.hpp"
#include "target.hpp"

namespace furrow::fuzz::packed_target {

namespace packed = ctf::packed;

/// The first byte of an input says what the rest is. Checksums would stop a fuzzer, so it gets what is
/// inside.
enum Part : uint8_t { body, stored_symbols, directory, records, part_count };

/// Each byte makes a record or two, in such a way that each coding is the best for some inputs.
packed::SplitFrame split(std::string_view input) {
    packed::SplitFrame frame{.bytes = {},
                             .shapes = {{{4, 5, 0, 3}, {8, 0, 1, 0}, {}}, {{8, 0, 1, 0}, {2, 0, 2, 0}}},
                             .records = {},
                             .lengths = {},
                             .heads = {}};
    uint32_t time = 0;
    for (const unsigned char byte : input) {
        const uint64_t pointer = byte * 0x9E37'79B9'7F4A'7C15;
        const uint32_t header = (time += byte) << 5U | 3U;
        frame.bytes.append(os::bytes_of(header))
            .append(os::bytes_of(pointer))
            .append(1 + byte % 3, static_cast<char>(byte));
        frame.lengths.push_back(1 + byte % 3);
        frame.bytes.append(os::bytes_of(pointer - (byte & 1U))).append(os::bytes_of(uint16_t{byte}));
        frame.records.insert(frame.records.end(), {0, 1});
    }
    frame.heads = {{0, 4}};
    return frame;
}

std::string with_size(const packed::SplitFrame& frame) {
    std::string input(1, body);
    io::append_leb128(input, frame.bytes.size());
    return input + encode_frame(frame).body;
}

/// The frames that the seeds' directories describe.
const std::string& frames() {
    static const std::string bytes = packed::compress(encode_frame(split("abc")).heads) +
                                     packed::compress(encode_frame(split("abc")).body);
    return bytes;
}

void read_archive(std::string_view directory_bytes) {
    static const testing::ScratchFolder folder;
    const std::filesystem::path path = folder.path() / "trace.furrow";
    const uint64_t offset = packed::header_size + frames().size();
    std::ofstream(path) << packed::magic << static_cast<char>(packed::version) << frames()
                        << packed::compress(directory_bytes) << os::bytes_of(offset) << packed::magic;
    const packed::Archive archive(path);
    for (const packed::Member& member : archive.members()) {
        const std::filesystem::path place = (folder.path() / member.name).lexically_normal();
        require(place.native().starts_with(folder.path().native() + "/"), "a member stays in its folder");
        io::ByteBuffer bytes;
        packed::MemberReader().read(member, 0, member.size, member.size, bytes);
        require(bytes.view() == read_whole(member), "both ways to read agree");
    }
}

void run(std::string_view input) {
    io::ByteReader reader(input);
    const uint64_t part = reader.take_number(1) % part_count;
    io::ByteBuffer bytes;
    if (part == records && !reader.is_at_end()) {
        const packed::SplitFrame frame = split(reader.take(std::min<size_t>(reader.left(), 10'000)));
        packed::decode_body(encode_frame(frame).body, frame.bytes.size(), bytes);
        return require(bytes.view() == frame.bytes, "a frame gives its bytes back");
    }
    try {
        if (part == directory) return read_archive(input.substr(1));
        if (part == stored_symbols) {
            symbols::StoredAnswers answers, again;
            answers.decode(input.substr(1));
            again.decode(answers.encode());
            return require(answers.empty() == again.empty(), "stored answers can be stored again");
        }
        const size_t size = reader.take_leb128() % (packed::max_frame_size + 1);
        packed::decode_body(reader.take(reader.left()), size, bytes);
        require(bytes.size() == size, "a frame has its stated size");
    } catch (const Error&) {
        return;
    }
}

std::vector<std::string> seeds() {
    std::minstd_rand random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
    std::string noise, cycle;
    for (int count = 0; count < 400; ++count) {
        noise += static_cast<char>(random() % 7 * 31);
        cycle += static_cast<char>(count % 50 * 4);
    }
    const symbols::Module module{"/bin/shop", "ab"};
    const symbols::Frame frame{"main", "shop.c", 3};
    symbols::StoredAnswers answers;
    answers.add({}, std::array{symbols::Location{&module, 16, 4112}}, {{&frame}, "text", 1});
    answers.problems["/bin/shop"][3] = "it is stripped";
    std::string entries(1, directory);
    io::append_counted(entries, "ust/metadata");
    const size_t heads = packed::compress(encode_frame(split("abc")).heads).size();
    for (const size_t number :
         {split("abc").bytes.size(), split("abc").bytes.size(), heads, frames().size() - heads})
        io::append_leb128(entries, number);
    return {with_size(split("abc")),
            with_size(split(noise)),
            with_size(split(cycle)),
            char(stored_symbols) + answers.encode(),
            entries,
            char(records) + noise};
}

const bool is_added = add_target("packed", {run, seeds});

}  // namespace furrow::fuzz::packed_target
