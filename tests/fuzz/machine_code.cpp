// The input is a function's instructions, and also an object that starts with its .eh_frame_hdr.

#include "patching/area.hpp"
#include "patching/exception_tables.hpp"
#include "target.hpp"

namespace furrow::fuzz::machine_code_target {
namespace {

using namespace std::string_literals;
using namespace patching;

/// Near the end of a page, so that most functions have two.
constexpr uint64_t start = 0x10FF0;

/// Returns whether it has been patched.
bool patch(std::string_view code) {
    CodeImage image;
    image.segments = {{start, code}};
    image.code = image.regions = {{start, start + code.size()}};
    Wishes wishes;
    wishes.points = {{{.address = start, .function = start, .function_size = code.size()}, "function"}};
    const ObjectPlan plan = plan_object(image, References(image), wishes);
    require(plan.patches.size() + plan.omissions.size() == 1, "a function is patched or named");
    try {
        const Area area = build_area(plan, plan.marks, {0, image.code[0], 0x9000, 0x100000});
        std::vector<bool> is_changed(code.size());
        for (const shm::hooks::Change& change : area.changes.front()) {
            require(change.address / page_size == (change.address + change.size - 1) / page_size,
                    "a jump has one page");
            for (uint64_t at = change.address - start; at < change.address - start + change.size; ++at) {
                require(at < code.size() && !is_changed[at], "jumps stay in the function, and apart");
                is_changed[at] = true;
            }
        }
    } catch (const Error&) {
        // An operand is out of the area's reach.
    }
    return plan.omissions.empty();
}

}  // namespace

void run(std::string_view input) {
    // Of exactly that size, so that a sanitizer sees any read past it.
    const std::vector<char> bytes(input.begin(), input.end());
    if (!bytes.empty()) patch({bytes.data(), bytes.size()});
    CodeImage image;
    image.segments = {{start, {bytes.data(), bytes.size()}}};
    image.unwind_index = start;
    for (const Range& region : read_exception_tables(image).regions)
        require(start <= region.start && region.start < region.end && region.end <= start + bytes.size(),
                "a region is in the file");
}

std::vector<std::string> seeds() {
    // A loop, a call, an early return and a tail call.
    const std::string function =
        "\x53\x31\xC0\xFF\xC0\xFF\xCF\x7F\xFA\xE8\x00\x01\x00\x00\x85\xC0\x74\x02\x5B\xC3"
        "\x48\x8B\x05\x00\x02\x00\x00\x5B\xFF\xE0"s;
    struct [[gnu::packed]] Tables {
        uint8_t index[4] = {1, 0x1B, 0x03, 0x3B};
        int32_t frames = 16, count = 1, function = 0, description = 40;

        uint32_t common_size = 16, common_id = 0;
        uint8_t common[12] = {1, 'z', 'L', 'R', 0, 1, 0x78, 16, 2, 0x1B, 0x1B};

        uint32_t size = 17, link = 24;
        int32_t start = -48, length = 16;
        uint8_t data_size = 4;
        int32_t language_data = 4;
        uint8_t call_sites[8] = {0xFF, 0xFF, 1, 4, 2, 5, 9, 0};
    };
    const std::string tables(os::bytes_of(Tables{}));
    CodeImage image;
    image.segments = {{start, tables}};
    image.unwind_index = start;
    require(patch(function) && read_exception_tables(image).landing_pads == std::vector{start + 9},
            "the seeds are understood");
    return {function, tables};
}

const bool is_added = add_target("machine_code", {run, seeds});

}  // namespace furrow::fuzz::machine_code_target
