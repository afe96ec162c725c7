#include "export/time_text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::exports {
namespace {

using Clock = TextStyle::Clock;

constexpr int64_t second = 1'000'000'000;

std::tm calendar_time(int64_t time, bool is_utc) {
    const std::time_t seconds = time / second;
    std::tm parts{};
    (is_utc ? gmtime_r : localtime_r)(&seconds, &parts);
    return parts;
}

/// Takes the parts of a time from the start of a text.
class TimeScanner {
public:
    explicit TimeScanner(std::string_view text) : rest_(text) {}

    bool is_at_end() const { return rest_.empty(); }

    bool take(char letter) {
        if (!rest_.starts_with(letter)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    template <typename Number>
    bool take_number(Number& number, Number lowest, Number highest) {
        if (rest_.starts_with('-')) return false;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
        rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
        return error == std::errc() && number >= lowest && number <= highest;
    }

    /// True also if there is none.
    bool take_fraction(int64_t& nanoseconds) {
        if (!take('.')) return true;
        const size_t before = rest_.size();
        if (!take_number<int64_t>(nanoseconds, 0, second - 1) || before - rest_.size() > 9) return false;
        for (size_t digits = before - rest_.size(); digits < 9; ++digits) nanoseconds *= 10;
        return true;
    }

private:
    std::string_view rest_;
};

std::optional<int64_t> to_nanoseconds(int64_t seconds, int64_t nanoseconds) {
    int64_t time = 0;
    if (__builtin_mul_overflow(seconds, second, &time) || __builtin_add_overflow(time, nanoseconds, &time))
        return std::nullopt;
    return time;
}

}  // namespace

std::string format_time(int64_t time, const TextStyle& style) {
    if (time < 0 || style.clock == Clock::seconds || style.clock == Clock::cycles)
        return ctf::format_seconds(time);
    const std::tm parts = calendar_time(time, style.is_utc);
    const std::string date = style.clock == Clock::date ? fmt::format("{}-{:02}-{:02} ", parts.tm_year + 1900,
                                                                      parts.tm_mon + 1, parts.tm_mday)
                                                        : "";
    return fmt::format("{}{:02}:{:02}:{:02}.{:09}", date, parts.tm_hour, parts.tm_min, parts.tm_sec,
                       time % second);
}

TimeWriter::Piece& TimeWriter::Piece::operator=(std::string_view text) {
    size = text.copy(bytes, sizeof bytes);
    return *this;
}

TimeWriter::TimeWriter(const TextStyle& style) : style_(style) {
    const bool has_names = style.names.header;
    opening_ =
        (has_names ? style.label("timestamp") : "[") + (style.has_colour ? "\033[1m\033[1m\033[33m" : "");
    const std::string before_delta = !style.shows_delta ? "" : has_names ? ", " + style.label("delta") : "(";
    const std::string after_time = std::string(style.reset()) + (has_names ? "" : "] ") + before_delta;
    after_time_ = after_time;
    before_short_delta_ = after_time + (style.shows_delta ? "+0." : "");
    after_delta_ = has_names ? "" : ") ";
}

char* TimeWriter::write_time(char* out, int64_t time) {
    const std::string text = opening_ + format_time(time, style_);
    usual_until_ = ctf::no_time;
    if (time >= 0) {
        second_ = std::string_view(text).substr(0, text.size() - 9);
        second_start_ = time - time % second;
        usual_until_ = second_start_ + std::min(second, INT64_MAX - second_start_);
    }
    return std::copy(text.begin(), text.end(), out);
}

char* TimeWriter::write_cycles(char* out, uint64_t cycles) {
    out = after_time_.write(fmt::format_to(out, "{}{:020}", opening_, cycles));
    if (!style_.shows_delta) return out;
    const std::optional<uint64_t> previous = std::exchange(previous_cycles_, cycles);
    return after_delta_.write(previous ? fmt::format_to(out, "+{:012}", cycles - *previous)
                                       : fmt::format_to(out, "+{:?<12}", ""));
}

char* TimeWriter::write_unusual(char* out, int64_t time, uint64_t cycles) {
    if (time == ctf::no_time) return out;
    if (style_.clock == Clock::cycles) return write_cycles(out, cycles);
    out = after_time_.write(write_time(out, time));
    const int64_t previous = std::exchange(previous_time_, time);
    if (!style_.shows_delta) return out;
    if (previous == ctf::no_time) return after_delta_.write(std::copy_n("+?.?????????", 12, out));
    const uint64_t delta =
        static_cast<uint64_t>(std::max(time, previous)) - static_cast<uint64_t>(std::min(time, previous));
    *out++ = time < previous ? '-' : '+';
    out = write_decimal(out, delta / second);
    *out++ = '.';
    return after_delta_.write(write_nine_digits(out, static_cast<uint32_t>(delta % second)));
}

TypedTime::TypedTime(std::string_view text, std::string_view option, bool is_utc) : is_utc_(is_utc) {
    TimeScanner scanner(text);
    const auto take_time_of_day = [&] {
        return scanner.take_number(hour_, 0, 23) && scanner.take(':') &&
               scanner.take_number(minute_, 0, 59) &&
               (!scanner.take(':') ||
                (scanner.take_number(second_, 0, 60) && scanner.take_fraction(nanoseconds_)));
    };
    bool is_valid = false;
    if (text.find('-', 1) != std::string_view::npos) {
        std::tm date{};
        is_valid = scanner.take_number(date.tm_year, 1678, 2261) && scanner.take('-') &&
                   scanner.take_number(date.tm_mon, 1, 12) && scanner.take('-') &&
                   scanner.take_number(date.tm_mday, 1, 31) &&
                   (!(scanner.take(' ') || scanner.take('T')) || take_time_of_day());
        date.tm_year -= 1900;
        date.tm_mon -= 1;
        // The C library would take February 30 for a day in March.
        std::tm normalized = date;
        timegm(&normalized);
        is_valid = is_valid && normalized.tm_mday == date.tm_mday && (time_ = combine(date));
    } else if (text.find(':') != std::string_view::npos) {
        is_valid = take_time_of_day();
    } else {
        const int64_t sign = scanner.take('-') ? -1 : 1;
        int64_t seconds = 0;
        is_valid = scanner.take_number<int64_t>(seconds, 0, INT64_MAX) &&
                   scanner.take_fraction(nanoseconds_) &&
                   (time_ = to_nanoseconds(sign * seconds, sign * nanoseconds_));
    }
    if (!is_valid || !scanner.is_at_end()) {
        throw UsageError(fmt::format(
            "{} cannot take {} as a time; write hh:mm[:ss[.n]], 'YYYY-MM-DD [hh:mm[:ss[.n]]]' or SECONDS[.n]",
            option, text::in_quotes(text)));
    }
}

std::optional<int64_t> TypedTime::combine(std::tm date) const {
    date.tm_hour = hour_;
    date.tm_min = minute_;
    date.tm_sec = second_;
    date.tm_isdst = -1;
    return to_nanoseconds(is_utc_ ? timegm(&date) : mktime(&date), nanoseconds_);
}

int64_t TypedTime::resolve(int64_t reference) const {
    return time_ ? *time_ : combine(calendar_time(reference, is_utc_)).value_or(reference);
}

}  // namespace furrow::exports
