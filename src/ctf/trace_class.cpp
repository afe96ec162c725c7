#include "ctf/trace_class.hpp"

#include <fmt/core.h>

#include <charconv>

namespace furrow::ctf {
namespace {

constexpr bool follows_dash(size_t byte) { return byte == 4 || byte == 6 || byte == 8 || byte == 10; }

}  // namespace

std::string format_uuid(const Uuid& uuid) {
    std::string text;
    for (size_t byte = 0; byte < uuid.size(); ++byte)
        text += fmt::format("{}{:02x}", follows_dash(byte) ? "-" : "", uuid[byte]);
    return text;
}

std::optional<Uuid> parse_uuid(std::string_view text) {
    if (text.size() != 36) return std::nullopt;
    Uuid uuid{};
    const char* next = text.data();
    for (size_t byte = 0; byte < uuid.size(); ++byte, next += 2) {
        if (follows_dash(byte) && *next++ != '-') return std::nullopt;
        if (std::from_chars(next, next + 2, uuid[byte], 16).ptr != next + 2) return std::nullopt;
    }
    return uuid;
}

std::optional<std::string> TraceClass::environment_text(std::string_view name) const {
    for (const EnvironmentEntry& entry : environment) {
        if (entry.name != name) continue;
        if (const auto* number = std::get_if<int64_t>(&entry.value)) return std::to_string(*number);
        return std::get<std::string>(entry.value);
    }
    return std::nullopt;
}

const ClockClass* TraceClass::find_clock(std::string_view name) const {
    for (const ClockClass& clock : clocks) {
        if (clock.name == name) return &clock;
    }
    return nullptr;
}

}  // namespace furrow::ctf
