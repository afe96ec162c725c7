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
        out = io::write_nine_digits(second_.write(out), static_cast<uint32_t>(time - second_start_));
        out = before_short_delta_.write(out);
        return style_.shows_delta ? after_delta_.write(io::write_nine_digits(out, delta)) : out;
    }

private:
    /// Short text that is copied in one move.
    struct Piece {
        char bytes[64] = {};
        size_t size = 0;

        Piece& operator=(std::string_view text);
        char* write(char* out) const {
            constexpr size_t usual = 32;
            std::memcpy(out, bytes, usual);
            if (size > usual) std::memcpy(out + usual, bytes + usual, sizeof bytes - usual);
            return out + size;
        }
    };

    char* write_unusual(char* out, int64_t time, uint64_t cycles);
    char* write_time(char* out, int64_t time);
    char* write_cycles(char* out, uint64_t cycles);

    TextStyle style_;
    std::string opening_;
    Piece after_time_;
    /// `after_time_`, and the start of a delta of less than a second if deltas are shown.
    Piece before_short_delta_;
    Piece after_delta_;
    /// The opening and all before the nanoseconds, for the second that starts at `second_start_`.
    Piece second_;
    int64_t second_start_ = 0;
    /// The end of that second, if the line before was in it; otherwise before any time.
    int64_t usual_until_ = ctf::no_time;
    int64_t previous_time_ = ctf::no_time;
    std::optional<uint64_t> previous_cycles_;
};

}  // namespace furrow::view
