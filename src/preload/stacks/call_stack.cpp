#include "preload/stacks/call_stack.hpp"

#include <algorithm>
#include <cstdlib>

#include "preload/next.hpp"
#include "preload/stacks/rule_cache.hpp"
#include "runtime/adapters.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::preload {
namespace {

constinit RuleCache rules;
constinit Next<int(void*)> next_dlclose{"dlclose"};
constinit size_t wanted_depth = deepest_stack;

constexpr uint64_t page_size = 4096;
[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t readable_pages[32] = {};

class StackReader {
public:
    explicit StackReader(uint64_t own_address) noexcept : page_(own_address & -page_size) {}

    [[gnu::always_inline]] bool read(uint64_t address, uint64_t& word) noexcept {
        // With the low bits, so that an address that is not aligned is never in the page.
        if (const uint64_t page = address & (-page_size | 7U); page != page_) [[unlikely]] {
            uint64_t& known = readable_pages[page / page_size % std::size(readable_pages)];
            if (page == 0 || page % page_size != 0 || (known != page && !furrow_adapter_is_readable(page)))
                return false;
            known = page_ = page;
        }
        word = *reinterpret_cast<const uint64_t*>(address);
        return true;
    }

private:
    uint64_t page_;
};

/// Returns false if the frame has no caller that can be found.
[[gnu::always_inline]] inline bool step(Frame& frame, StackReader& reader) noexcept {
    constexpr uint64_t largest_guessed_frame = 1U << 20U;
    const FrameRule rule = rules.find(frame.return_address);
    const uint64_t former = frame.stack_pointer;
    uint64_t origin = former + rule.origin_offset();
    if (rule.starts_at_frame_pointer()) origin = frame.frame_pointer + rule.origin_offset();
    uint64_t anchor = frame.stack_pointer = origin;
    if (rule.kind() != FrameRule::direct) [[unlikely]] {
        if (rule.kind() == FrameRule::outermost) return false;
        if (rule.kind() == FrameRule::guessed) {
            if (origin - former - 1 >= largest_guessed_frame) return false;
        } else if (!reader.read(origin, frame.stack_pointer)) {
            return false;
        }
        if (rule.kind() == FrameRule::realigned) anchor = frame.stack_pointer;
    }
    if (!reader.read(anchor + rule.return_offset(), frame.return_address)) return false;
    if (rule.saves_frame_pointer() && !reader.read(origin + rule.frame_offset(), frame.frame_pointer))
        return false;
#if defined(__aarch64__)
    // Without the signature of pointer authentication.
    frame.return_address &= (uint64_t{1} << 48U) - 1;
#endif
    // As if it were a return address, for the next rule and for those who look up its line.
    if (rule.kind() == FrameRule::signal) [[unlikely]] {
        // Keeps it a branch, off the path from one frame's address to the next.
        asm("" : "+r"(frame.return_address));
        ++frame.return_address;
    }
    return frame.return_address >= page_size;
}

}  // namespace

void prepare_unwinding() noexcept {
    find_all(next_dlclose);
    if (const char* text = secure_getenv("FURROW_STACK_DEPTH"); text != nullptr && *text != '\0') {
        char* end = nullptr;
        const unsigned long depth = std::strtoul(text, &end, 10);
        if (*end == '\0' && depth <= deepest_stack) {
            wanted_depth = depth;
        } else {
            furrow_adapter_notify("FURROW_STACK_DEPTH is ignored: it is not a number from 0 to 128");
        }
    }
}

void unwind(const Frame& start, size_t deepest, CallStack& stack) noexcept {
    Frame frame{start.return_address, start.stack_pointer, start.frame_pointer};
    StackReader reader(frame.stack_pointer - sizeof(uint64_t));
    const size_t most = std::min(deepest, wanted_depth);
    uint64_t hash = 0;
    size_t depth = 0;
    while (depth < most) {
        stack.return_addresses[depth++] = frame.return_address;
        const __uint128_t product = __uint128_t{(hash + depth) ^ frame.return_address} * 0x9E3779B97F4A7C15U;
        hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
        if (depth == most || !step(frame, reader)) break;
    }
    stack.id = hash;
    stack.depth = static_cast<uint8_t>(depth);
}

}  // namespace furrow::preload

extern "C" FURROW_VISIBLE int dlclose(void* library) noexcept {
    const int result = furrow::preload::next_dlclose(library);
    furrow::preload::rules.clear();
    return result;
}
