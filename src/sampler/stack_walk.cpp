#include "sampler/stack_walk.hpp"

#include "shm/blob.hpp"
#include "unwinding/step.hpp"

namespace furrow::sampler {
namespace {

/// Ends a walk that goes round in circles.
constexpr size_t longest_walk = 4096;

struct CopyReader {
    bool read(uint64_t address, uint64_t& word) const noexcept {
        const uint64_t offset = address - image.stack_pointer;
        if (offset >= image.stack.size() || image.stack.size() - offset < sizeof word) return false;
        word = shm::load<uint64_t>(&image.stack[offset]);
        return true;
    }

    const ThreadImage& image;
};

}  // namespace

void walk_stack(const ThreadImage& image, const CodeMap& code, std::vector<uint64_t>& addresses) {
    addresses.clear();
    const CopyReader reader{image};
    for (unwinding::Frame frame{image.instruction + 1, image.stack_pointer, image.frame_pointer};
         addresses.size() < longest_walk;) {
        const uint64_t instruction = frame.return_address - 1;
        const CodeMap::Region* region = code.find(instruction);
        if (region == nullptr && !addresses.empty()) break;
        addresses.push_back(frame.return_address);
        const unwinding::FrameRule rule = region != nullptr && region->binary
                                              ? region->binary->rule_at(instruction - region->base)
                                              : unwinding::chain_of_frame_pointers;
        // A chain of frame pointers ends with a null one.
        const bool is_guessed = rule.kind() == unwinding::FrameRule::guessed;
        if (rule.kind() == unwinding::FrameRule::outermost || (is_guessed && frame.frame_pointer == 0))
            return;
        const bool has_caller = addresses.size() == 1
                                    ? unwinding::step_from_interruption(frame, image.link, rule, reader)
                                    : unwinding::step(frame, rule, reader);
        if (!has_caller) break;
    }
    addresses.push_back(0);
}

void walk_stack_without_frame_pointer(ThreadImage image, const CodeMap& code,
                                      std::vector<uint64_t>& addresses) {
    constexpr uint64_t longest_search = 4096;
    image.frame_pointer = 1;
    walk_stack(image, code, addresses);
    std::vector<uint64_t> tried;
    const CopyReader reader{image};
    uint64_t word = 0;
    // A frame pointer leads to the former one, which the return address follows.
    for (image.frame_pointer = image.stack_pointer;
         addresses.back() == 0 && image.frame_pointer - image.stack_pointer < longest_search &&
         reader.read(image.frame_pointer + 8, word);
         image.frame_pointer += 8) {
        if (code.find(unwinding::plain_address(word)) == nullptr) continue;
        walk_stack(image, code, tried);
        if (tried.back() != 0 && tried.size() > addresses.size()) addresses.swap(tried);
    }
}

}  // namespace furrow::sampler
