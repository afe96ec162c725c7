// The input is a line of /proc/PID/maps.

#include "runtime/memory_map_line.hpp"

#include "target.hpp"

namespace furrow::fuzz::memory_map_line_target {

void run(std::string_view input) {
    constexpr uint64_t page = 0x7000;
    const std::optional<uint64_t> first = runtime::place_in(input, page);
    const std::optional<uint64_t> second = runtime::place_in(input, page + runtime::smallest_page);
    if (first.value_or(0) != 0 && second.value_or(0) != 0)
        require(*second - *first == runtime::smallest_page, "the places of a mapping follow each other");
}

std::vector<std::string> seeds() {
    return {"5000-9000 rw-s 00001000 00:01 2054    /memfd:locks (deleted)",
            "5000-9000 r-xp 00000000 fe:00 17 /bin/ls"};
}

const bool is_added = add_target("memory_map_line", {run, seeds});

}  // namespace furrow::fuzz::memory_map_line_target
