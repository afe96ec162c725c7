// The input is a section .note.stapsdt, one probe's argument, or the value of --probe.

#include <array>
#include <bit>

#include "os/error.hpp"
#include "patching/probe_pattern.hpp"
#include "patching/probes.hpp"
#include "target.hpp"

namespace furrow::fuzz::probe_notes_target {
namespace {

using namespace std::string_literals;
using patching::Operand;

std::optional<Operand> operand_of(std::string_view text) {
    const std::optional<Operand> operand = patching::parse_probe_argument(
        text, [](std::string_view name) { return name == "table" ? 0x4000 : 0; });
    const auto is_register = [](uint8_t number) { return number < 16 || number == Operand::no_register; };
    const bool needs_base =
        operand && operand->place != Operand::constant && operand->place != Operand::in_memory;
    require(
        !operand || (std::has_single_bit(operand->size) && operand->size <= 8 && is_register(operand->base) &&
                     is_register(operand->index) && (!needs_base || operand->base < 16)),
        "a hook can read the operand");
    return operand;
}

}  // namespace

void run(std::string_view input) {
    for (const patching::Probe& probe : patching::parse_probe_notes(input, 0x2000)) {
        for (const std::string& argument : probe.arguments) operand_of(argument);
    }
    operand_of(input);
    try {
        require(patching::ProbePattern(input).name.find(':') != std::string::npos,
                "a pattern has a provider");
    } catch (const UsageError&) {
        // That is the way to refuse it.
    }
}

std::vector<std::string> seeds() {
    const std::string texts = "mill\0kinds\0-4@8+table(%rip) 8f@%xmm1 1@%ah 2@-0x10(%rax, %r9, 4) 4@$-5\0"s;
    const std::string note =
        std::string(os::bytes_of(std::array<uint32_t, 3>{8, static_cast<uint32_t>(24 + texts.size()), 3})) +
        "stapsdt\0"s + std::string(os::bytes_of(std::array<uint64_t, 3>{0x1000, 0x1F00, 0x3000})) + texts;
    const std::vector<patching::Probe> probes = patching::parse_probe_notes(note, 0x2000);
    require(probes.size() == 1 && probes[0].name == "mill:kinds" && probes[0].address == 0x1100 &&
                probes[0].semaphore == 0x3100 && probes[0].arguments.size() == 5,
            "the note is understood");
    const auto argument = [&](size_t number) { return operand_of(probes[0].arguments[number]).value(); };
    require(argument(0).number == 0x4008 && argument(1).place == Operand::in_vector &&
                argument(2).place == Operand::in_high_byte && argument(3).number == -16 &&
                argument(3).index == 9 && argument(3).scale == 4 && argument(4).number == -5,
            "its arguments are understood");
    return {note, "-4@8+table(%rip)", "8@(,%r8d,8)", "mill:*(string, _, int32)"};
}

const bool is_added = add_target("probe_notes", {run, seeds});

}  // namespace furrow::fuzz::probe_notes_target
