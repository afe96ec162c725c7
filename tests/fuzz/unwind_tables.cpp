// The input is a loaded object that starts with its .eh_frame_hdr.

#include "unwinding/unwind_tables.hpp"

#include "target.hpp"

namespace furrow::fuzz::unwind_target {
namespace {

constexpr int32_t function_offset = 0x1000;

std::optional<unwinding::FrameRule> rule_at(std::string_view input, uint64_t distance) {
    // Of exactly that size, so that a sanitizer sees any read past it.
    const std::vector<char> image(input.begin(), input.end());
    const auto start = reinterpret_cast<uintptr_t>(image.data());
    return unwinding::read_rule(std::as_bytes(std::span(image)), start, start + function_offset + distance);
}

}  // namespace

void run(std::string_view input) {
    for (const uint64_t distance : {0, 1, 4, 9, 100}) rule_at(input, distance);
}

std::vector<std::string> seeds() {
#if defined(__x86_64__)
    constexpr uint8_t stack = 7, frame = 6, returns = 16;
#else
    constexpr uint8_t stack = 31, frame = 29, returns = 30;
#endif
    struct [[gnu::packed]] Tables {
        uint8_t index[4] = {1, 0x1B, 0x03, 0x3B};
        int32_t frames = 16, count = 1, function = function_offset, description = 44;

        uint32_t common_size = 20, common_id = 0;
        uint8_t common[16] = {1, 'z', 'R', 0, 1, 0x78, returns, 1, 0x1B, 0x0C, stack, 8, 0x80 | returns, 1};

        uint32_t size = 28, link = 28;
        int32_t start = function_offset - 52, length = 16;
        // It pushes the frame pointer, sets that, and leaves in the middle of the function.
        uint8_t instructions[16] = {0,     0x41, 0x0E, 16,   0x80 | frame, 2, 0x43, 0x0D,
                                    frame, 0x44, 0x0A, 0x0C, stack,        8, 0x41, 0x0B};
    };
    const std::string bytes(os::bytes_of(Tables{}));
    const auto is = [&](uint64_t distance, bool starts_at_frame_pointer, int64_t offset) {
        const std::optional<unwinding::FrameRule> rule = rule_at(bytes, distance);
        return rule && rule->kind() == unwinding::FrameRule::direct && rule->return_offset() == -8 &&
               rule->starts_at_frame_pointer() == starts_at_frame_pointer && rule->origin_offset() == offset;
    };
    require(is(0, false, 8) && is(1, false, 16) && is(4, true, 16) && is(8, false, 8) && is(9, true, 16) &&
                !rule_at(bytes, 16),
            "the seed is understood");
    return {bytes};
}

const bool is_added = add_target("unwind_tables", {run, seeds});

}  // namespace furrow::fuzz::unwind_target
