#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ctf/field_class.hpp"

// What a trace's metadata says, in either language.
namespace furrow::ctf {

enum class Format : uint8_t { ctf_1_8, ctf_2 };

constexpr uint32_t packet_magic = 0xC1FC1FC1;

using Uuid = std::array<uint8_t, 16>;

/// "01234567-89ab-cdef-0123-456789abcdef".
std::string format_uuid(const Uuid& uuid);
std::optional<Uuid> parse_uuid(std::string_view text);

struct ClockClass {
    /// A C identifier.
    std::string name;
    std::string description = {};
    std::optional<Uuid> uuid = {};
    uint64_t frequency = 1'000'000'000;
    /// In cycles.
    uint64_t precision = 0;
    /// From the origin to the clock's zero.
    int64_t offset_seconds = 0;
    uint64_t offset_cycles = 0;
    bool origin_is_unix_epoch = true;
};

struct EventClass {
    uint64_t id = 0;
    std::string name = {};
    /// LTTng's numbers: 0 (emergency) to 14 (debug).
    std::optional<int64_t> log_level = {};
    std::optional<std::string> emf_uri = {};
    std::optional<FieldClass> specific_context = {};
    std::optional<FieldClass> payload = {};
};

struct StreamClass {
    uint64_t id = 0;
    /// The name of the clock that its timestamps count; empty if it has none.
    std::string clock = {};
    std::optional<FieldClass> packet_context = {};
    std::optional<FieldClass> event_header = {};
    std::optional<FieldClass> common_context = {};
    std::vector<EventClass> events = {};
};

struct EnvironmentEntry {
    std::string name;
    std::variant<int64_t, std::string> value;
};

struct TraceClass {
    /// The language that it was read from.
    Format format = Format::ctf_1_8;
    std::optional<Uuid> uuid = {};
    std::vector<EnvironmentEntry> environment = {};
    std::optional<FieldClass> packet_header = {};
    std::vector<ClockClass> clocks = {};
    std::vector<StreamClass> streams = {};
    /// From the folder that the reader searched to where it first found this metadata.
    std::string subfolder = {};

    /// An entry of the environment, a number in decimal.
    std::optional<std::string> environment_text(std::string_view name) const;
    const ClockClass* find_clock(std::string_view name) const;
};

/// The log levels by number, as CTF 2 formats them.
inline constexpr std::array<std::string_view, 15> log_level_names{
    "emergency",    "alert",      "critical",       "error",         "warning",
    "notice",       "info",       "debug:system",   "debug:program", "debug:process",
    "debug:module", "debug:unit", "debug:function", "debug:line",    "debug"};

}  // namespace furrow::ctf
