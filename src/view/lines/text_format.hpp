#pragma once

#include "view/lines/plan.hpp"

// Babeltrace 2's text, byte for byte.
namespace furrow::view {

struct TextStyle {
    enum class Clock : uint8_t { time_of_day, date, seconds, cycles };

    Clock clock = Clock::time_of_day;
    bool is_utc = false;
    bool shows_delta = true;
    bool has_colour = false;
    /// Escapes the bytes above 127 that could steer a terminal.
    bool is_for_terminal = false;

    /// Which values come with their names.
    struct Names {
        bool header = false;
        bool scope = false;
        bool context = true;
        bool payload = true;
    } names = {};

    /// What comes before an event's name.
    struct Fields {
        bool trace = false;
        bool hostname = true;
        bool domain = false;
        bool procname = true;
        bool vpid = true;
        bool log_level = false;
        bool emf_uri = false;
    } fields = {};

    // Escape sequences, or nothing.
    std::string_view bold() const { return has_colour ? "\033[1m" : ""; }
    std::string_view reset() const { return has_colour ? "\033[0m" : ""; }
    /// "name = ", for the parts of a line that are no fields.
    std::string label(std::string_view name) const;
};

/// From the words that --names and --fields take. They throw a UsageError.
TextStyle::Names parse_names(const std::vector<std::string>& words);
TextStyle::Fields parse_fields(const std::vector<std::string>& words);

/// All of a line but its time, which depends on the line before: see TimeWriter.
/// `debug_info`, in each format, is null or DebugFields::text().
std::unique_ptr<LineFormat> text_format(const TextStyle& style, const std::string* debug_info = nullptr);

}  // namespace furrow::view
