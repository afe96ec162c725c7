// The input is a binary's .debug_line.

#include "symbols/line_table.hpp"

#include "target.hpp"

namespace furrow::fuzz::line_table_target {

void run(std::string_view input) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        const symbols::LineTable table(input, order);
        for (const uint64_t address : {0UL, 0x1000UL, 0x1003UL, 0x1020UL, UINT64_MAX}) {
            const symbols::LineTable::Row* const row = table.find(address);
            require(row == nullptr || (row->address > 1 && row->address <= address),
                    "a row is of code that was kept, and starts no later than what it covers");
        }
    }
}

std::vector<std::string> seeds() {
    using namespace std::string_literals;
    const std::string header = "\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1\0a.c\0\0\0\0\0"s;
    const std::string end = "\0\1\1"s;
    // Line 100 from 0x1001, in a function that was dropped. Then lines 10 and 11, from 0x1000 and 0x1002.
    const std::string dropped = "\0\x09\2\0\0\0\0\0\0\0\0\1\2\x81\x20\3\xe3\0\1\x09\x40\0"s + end;
    const std::string kept = "\0\x09\2\0\x10\0\0\0\0\0\0\3\x09\5\7\1\x2f\x08"s + end;
    const auto with_size = [](const std::string& bytes) {
        return std::string(os::bytes_of(static_cast<uint32_t>(bytes.size()))) + bytes;
    };
    std::vector<std::string> inputs;
    for (const std::string& version : {"\4\0"s, "\5\0\x08\0"s}) {
        const std::string& input =
            inputs.emplace_back(with_size(version + with_size(header).append(dropped).append(kept)));
        const symbols::LineTable table(input, std::endian::little);
        require(
            table.find(0x1001)->line == 10 && table.find(0x1012)->line == 11 && table.find(0x1013) == nullptr,
            "the seed is understood");
    }
    return inputs;
}

const bool is_added = add_target("line_table", {run, seeds});

}  // namespace furrow::fuzz::line_table_target
