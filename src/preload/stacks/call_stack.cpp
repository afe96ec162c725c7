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

/// `advance` gets the frame and how many come before it, and goes to its caller.
template <typename Advance>
[[gnu::always_inline]] inline void fill(Frame frame, size_t deepest, CallStack& stack,
                                        Advance advance) noexcept {
    const size_t most = std::min(deepest, wanted_depth);
    uint64_t hash = 0;
    size_t depth = 0;
    while (depth < most) {
        stack.return_addresses[depth++] = frame.return_address;
        const __uint128_t product = __uint128_t{(hash + depth) ^ frame.return_address} * 0x9E3779B97F4A7C15U;
        hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
        if (depth == most || !advance(frame, depth - 1)) break;
    }
    stack.id = hash;
    stack.depth = static_cast<uint8_t>(depth);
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
    StackReader reader(start.stack_pointer - sizeof(uint64_t));
    fill(
        {start.return_address, start.stack_pointer, start.frame_pointer}, deepest,
        stack, [&](Frame & frame, size_t /*place*/) __attribute__((always_inline)) {
            return step(frame, rules.find(frame.return_address), reader);
        });
}

void unwind_interrupted(const Frame& start, uint64_t link, CallStack& stack) noexcept {
    // The interrupted code may use its stack pointer for anything, so no page is taken to be there.
    StackReader reader(reinterpret_cast<uintptr_t>(&stack));
    fill(start, deepest_stack, stack, [&](Frame& frame, size_t place) {
        const FrameRule rule = rules.find(frame.return_address);
        return place == 0 ? step_from_interruption(frame, link, rule, reader) : step(frame, rule, reader);
    });
}

bool step_out(Frame& frame) noexcept {
    StackReader reader(reinterpret_cast<uintptr_t>(&frame));
    Frame caller = frame;
    if (!step(caller, rules.find(frame.return_address), reader)) return false;
    frame = caller;
    return true;
}

}  // namespace furrow::preload

extern "C" FURROW_VISIBLE int dlclose(void* library) noexcept {
    const int result = furrow::preload::next_dlclose(library);
    furrow::preload::rules.clear();
    return result;
}
