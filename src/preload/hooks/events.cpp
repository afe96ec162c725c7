#include "preload/hooks/events.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "preload/event.hpp"
#include "preload/functions.hpp"
#include "preload/hooks/open_calls.hpp"
#include "runtime/adapters.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::preload::hooks {
namespace {

constinit Event<Address, Address> entered{"lttng_ust_cyg_profile:func_entry", "addr\0call_site",
                                          function_level};
constinit Event<Address, Address> left{"lttng_ust_cyg_profile:func_exit", "addr\0call_site", function_level};
constinit Event<Address, Address, uint64_t> entered_earlier{"furrow_calls:late_entry", "addr\0call_site\0age",
                                                            function_level};
constinit Event<Address> cut_short{"furrow_calls:cut_short", "addr", function_level};

constexpr uint64_t page_size = 4096;

Address pointer_to(uint64_t address) noexcept { return reinterpret_cast<Address>(address); }

bool is_readable(uint64_t address) noexcept { return furrow_adapter_is_readable(address & -uint64_t{8}); }

/// The program may never read a probe's operand itself, so its address may be anything. That reads as 0.
uint64_t load(const Operand& operand, const Registers& registers) noexcept {
    const uint64_t address = address_of(operand, registers);
    const uint64_t last = address + operand.size - 1;
    const bool is_on_stack = operand.base == Operand::stack_pointer && operand.index == Operand::no_register;
    uint64_t bits = 0;
    if (is_on_stack ||
        (is_readable(address) && (last / page_size == address / page_size || is_readable(last))))
        std::memcpy(&bits, pointer_to(address), operand.size);
    return bits;
}

furrow_value string_at(uint64_t address) noexcept {
    const auto text = [](std::string_view words) { return furrow_elements(words.data(), words.size()); };
    if (address == 0) return text("(null)");
    size_t length = 0;
    while (length < longest_string) {
        if (!is_readable(address + length)) {
            if (length == 0) return text("(unreadable)");
            break;
        }
        const size_t room =
            std::min<size_t>(page_size - (address + length) % page_size, longest_string - length);
        const size_t more = strnlen(static_cast<const char*>(pointer_to(address + length)), room);
        length += more;
        if (more < room) break;
    }
    return furrow_elements(pointer_to(address), length);
}

furrow_value value_of(const Operand& operand, const Registers& registers,
                      const VectorState& vectors) noexcept {
    uint64_t bits = static_cast<uint64_t>(operand.number);
    switch (operand.place) {
        case Operand::in_register: bits = registers.general[operand.base]; break;
        case Operand::in_high_byte: bits = registers.general[operand.base] >> 8U; break;
        case Operand::in_vector: bits = vectors.xmm[operand.base][0]; break;
        case Operand::in_memory: bits = load(operand, registers); break;
        case Operand::constant: break;
    }
    const unsigned unused_bits = 64 - 8 * operand.size;
    bits <<= unused_bits;
    if (operand.type == Operand::signed_integer)
        return furrow_integer(static_cast<uint64_t>(static_cast<int64_t>(bits) >> unused_bits));
    bits >>= unused_bits;
    if (operand.type == Operand::real && operand.size == sizeof(float))
        bits = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
    return operand.type == Operand::string ? string_at(bits) : furrow_integer(bits);
}

const Operand* operands_of(const Capture& capture) noexcept {
    return reinterpret_cast<const Operand*>(capture.operands);
}

const furrow_event* event_of(const Capture& capture) noexcept {
    return reinterpret_cast<const furrow_event*>(capture.event);
}

size_t words_for(size_t bytes) noexcept { return (bytes + 7) / 8; }

}  // namespace

constinit const furrow_event* const entry_event = &entered.registered();
constinit const furrow_event* const exit_event = &left.registered();

void announce_call_events() noexcept { announce(entered, left, entered_earlier, cut_short); }

void write_call(const furrow_event& event, uint64_t function, uint64_t call_site) noexcept {
    (&event == entry_event ? entered : left)(pointer_to(function), pointer_to(function),
                                             pointer_to(call_site));
}

void write_late_entry(uint64_t function, uint64_t call_site, uint64_t begin) noexcept {
    entered_earlier(pointer_to(function), pointer_to(function), pointer_to(call_site), furrow_now() - begin);
}

void write_cut(uint64_t function) noexcept { cut_short(pointer_to(function), pointer_to(function)); }

void count_lost_call() noexcept {
    for (const furrow_event* event : {entry_event, exit_event}) {
        if (FURROW_IS_ON(*event)) furrow_adapter_count_lost(event);
    }
}

void write_capture(const Capture& capture, const Site& site, const Registers& registers,
                   const VectorState& vectors) noexcept {
    if (!FURROW_IS_ON(*event_of(capture))) return;
    furrow_value values[max_operands + 1]{};
    for (size_t index = 0; index < capture.count; ++index)
        values[index] = value_of(operands_of(capture)[index], registers, vectors);
    furrow_write_values(event_of(capture), values, pointer_to(site.address));
}

// A number is held as one word, and a string as its length and its bytes.
void hold_capture(const Capture& capture, const Registers& registers, const VectorState& vectors,
                  uint64_t* held, uint16_t& end) noexcept {
    if (!FURROW_IS_ON(*event_of(capture))) return;
    const size_t start = end;
    if (held == nullptr || start + capture.count * (1 + words_for(longest_string)) > held_words)
        return furrow_adapter_count_lost(event_of(capture));
    furrow_value values[max_operands];
    size_t size = capture.count;
    for (size_t index = 0; index < capture.count; ++index) {
        values[index] = value_of(operands_of(capture)[index], registers, vectors);
        if (operands_of(capture)[index].type == Operand::string) size += words_for(values[index].count);
    }
    // Taken first, so that a signal handler's calls come after it.
    end = static_cast<uint16_t>(start + size);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    uint64_t* to = held + start;
    for (size_t index = 0; index < capture.count; ++index) {
        const bool is_string = operands_of(capture)[index].type == Operand::string;
        *to++ = is_string ? values[index].count : values[index].bits;
        if (!is_string) continue;
        std::memcpy(to, pointer_to(values[index].bits), values[index].count);
        to += words_for(values[index].count);
    }
}

void write_held_capture(const Capture& capture, const Site& site, const uint64_t* held) noexcept {
    furrow_value values[max_operands + 1]{};
    for (size_t index = 0; index < capture.count; ++index) {
        const uint64_t word = *held++;
        const bool is_string = operands_of(capture)[index].type == Operand::string;
        const size_t length = is_string ? std::min<size_t>(word, longest_string) : 0;
        values[index] = is_string ? furrow_elements(held, length) : furrow_integer(word);
        held += words_for(length);
    }
    furrow_write_values(event_of(capture), values, pointer_to(site.address));
}

int& error_number() noexcept { return errno; }

uint64_t start_of_signal_stack() noexcept {
    stack_t stack{};
    const bool is_on_it = furrow_adapter_may_profile() && sigaltstack(nullptr, &stack) == 0 &&
                          (stack.ss_flags & SS_ONSTACK) != 0;
    return is_on_it ? reinterpret_cast<uintptr_t>(stack.ss_sp) : 0;
}

}  // namespace furrow::preload::hooks
