#pragma once

#include <ctime>
#include <optional>
#include <utility>

#include "io/digits.hpp"
#include "view/lines/text_format.hpp"

namespace furrow::view {

std::tm calendar_time(int64_t time, bool is_utc);

/// A time as `style` shows it; in seconds where that asks for cycles.
std::string format_time(int64_t time, const TextStyle& style);
/// "2025-01-31 12:00:00".
std::string format_date(int64_t time, bool is_utc);

/// Writes the start of each line of text: the time, and the time since the line before.
class TimeWriter {
public:
    /// The space that write() needs.
    static constexpr size_t longest = 256;

    explicit TimeWriter(const TextStyle& style);

    [[gnu::always_inline]] char* write(char* out, int64_t time, uint64_t cycles) {
        if (time < previous_time_ || time >= usual_until_) [[unlikely]]
            return write_unusual(out, time, cycles);
        const auto delta = static_cast<uint32_t>(time - std::exchange(previous_time_, time));
        const auto nanoseconds = static_cast<uint32_t>(time - second_start_);
        const Line::Places places = line_.places;
        os::copy_32(out, line_.bytes);
        os::copy_32(out + 32, line_.bytes + 32);
        if (places.end > 64) [[unlikely]]
            std::memcpy(out + 64, line_.bytes + 64, sizeof line_.bytes - 64);
        io::add_nine_digits(out + places.nanoseconds, nanoseconds, line_.bytes + places.nanoseconds);
        if (places.delta != 0) io::add_nine_digits(out + places.delta, delta, line_.bytes + places.delta);
        return out + places.end;
    }

private:
    /// What write() gives for the start of a second, after a line of the same time.
    struct Line {
        char bytes[128] = {};
        struct Places {
            uint32_t nanoseconds = 0;
            /// Its nanoseconds; 0 if it is not shown.
            uint32_t delta = 0;
            uint32_t end = 0;
        } places;
    };

    char* write_unusual(char* out, int64_t time, uint64_t cycles);
    char* write_time(char* out, int64_t time);
    char* write_cycles(char* out, uint64_t cycles);

    TextStyle style_;
    std::string opening_;
    std::string after_time_;
    std::string after_delta_;
    /// For the second that starts at `second_start_`.
    Line line_;
    int64_t second_start_ = 0;
    /// The end of that second, if the line before was in it; otherwise before any time.
    int64_t usual_until_ = ctf::no_time;
    int64_t previous_time_ = ctf::no_time;
    std::optional<uint64_t> previous_cycles_;
};

}  // namespace furrow::view
