// The input is a .dwp file's .debug_cu_index.

#include "symbols/package_index.hpp"

#include "target.hpp"

namespace furrow::fuzz::package_index_target {

void run(std::string_view input) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        for (const uint64_t id : {0UL, 4UL, 8UL, UINT64_MAX}) {
            const auto unit = symbols::find_in_package(input, order, id);
            require(!unit || (unit->info.offset <= UINT32_MAX && unit->info.size <= UINT32_MAX),
                    "a share is of 32 bits");
        }
    }
}

std::vector<std::string> seeds() {
    struct Index {
        uint32_t version, column_count, row_count, slot_count;
        uint64_t ids[4];
        uint32_t rows[4], columns[2], offsets[2][2], sizes[2][2];
    };
    std::vector<std::string> inputs;
    for (const uint32_t version : {2, 5}) {
        // Both ids belong into the first slot.
        const Index index{version, 2, 2, 4, {4, 8}, {1, 2}, {3, 1}, {{0, 0}, {10, 20}}, {{10, 20}, {30, 40}}};
        const auto unit =
            symbols::find_in_package(inputs.emplace_back(os::bytes_of(index)), std::endian::little, 8);
        require(unit && unit->info.offset == 20 && unit->abbreviations.size == 30, "the seed is understood");
    }
    return inputs;
}

const bool is_added = add_target("package_index", {run, seeds});

}  // namespace furrow::fuzz::package_index_target
