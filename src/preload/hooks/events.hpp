#pragma once

#include "preload/hooks/machine.hpp"

// The hooks' events, and what else they ask of libc and the runtime. Unless a function says otherwise, it may
// change any register.
namespace furrow::preload::hooks {

extern FURROW_HIDDEN const furrow_event* const entry_event;
extern FURROW_HIDDEN const furrow_event* const exit_event;

/// Before that, the events of calls are off.
void announce_call_events() noexcept;
/// Only a library that was preloaded hears of swapcontext().
void announce_fiber_events() noexcept;

void write_call(const furrow_event& event, uint64_t function, uint64_t call_site) noexcept;
/// `begin` is from furrow_now().
void write_late_entry(uint64_t function, uint64_t call_site, uint64_t begin) noexcept;
void write_cut(uint64_t function) noexcept;
void count_lost_call() noexcept;

void write_capture(const Capture& capture, const Site& site, const Registers& registers,
                   const VectorState& vectors) noexcept;
/// Copies the values to `held`, from the word `end` on, and moves that. Counts the event as lost if they do
/// not fit.
void hold_capture(const Capture& capture, const Registers& registers, const VectorState& vectors,
                  uint64_t* held, uint16_t& end) noexcept;
void write_held_capture(const Capture& capture, const Site& site, const uint64_t* held) noexcept;

int& error_number() noexcept;
/// Of the alternate stack, if the thread is on that; or else 0.
uint64_t start_of_signal_stack() noexcept;

[[gnu::always_inline]] inline uint64_t address_of(const Operand& operand,
                                                  const Registers& registers) noexcept {
    return static_cast<uint64_t>(operand.number) +
           (operand.base == Operand::no_register ? 0 : registers.general[operand.base]) +
           (operand.index == Operand::no_register ? 0 : registers.general[operand.index] * operand.scale);
}

/// Of a jump that is about to be made, which would read the same memory.
[[gnu::always_inline]] inline uint64_t read_target(const Operand& operand,
                                                   const Registers& registers) noexcept {
    return operand.place == Operand::in_memory
               ? *reinterpret_cast<const uint64_t*>(address_of(operand, registers))
               : address_of(operand, registers);
}

}  // namespace furrow::preload::hooks
