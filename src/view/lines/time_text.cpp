#include "view/lines/time_text.hpp"

#include <fmt/core.h>

namespace furrow::view {
namespace {

using Clock = TextStyle::Clock;

constexpr int64_t second = 1'000'000'000;

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

}  // namespace

std::tm calendar_time(int64_t time, bool is_utc) {
    const std::time_t seconds = time / second;
    std::tm parts{};
    (is_utc ? gmtime_r : localtime_r)(&seconds, &parts);
    return parts;
}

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

std::string format_date(int64_t time, bool is_utc) {
    const std::string text = format_time(time, {.clock = Clock::date, .is_utc = is_utc});
    return text.substr(0, text.rfind('.'));
}

TimeWriter::TimeWriter(const TextStyle& style) : style_(style) {
    const bool has_names = style.names.header;
    opening_ =
        (has_names ? style.label("timestamp") : "[") + (style.has_colour ? "\033[1m\033[1m\033[33m" : "");
    const std::string before_delta = !style.shows_delta ? "" : has_names ? ", " + style.label("delta") : "(";
    after_time_ = std::string(style.reset()) + (has_names ? "" : "] ") + before_delta;
    after_delta_ = has_names ? "" : ") ";
}

char* TimeWriter::write_time(char* out, int64_t time) {
    const std::string text = opening_ + format_time(time, style_);
    usual_until_ = ctf::no_time;
    if (time >= 0) {
        const size_t nanoseconds = text.size() - 9;
        std::string line = text.substr(0, nanoseconds) + "000000000" + after_time_;
        const size_t delta = style_.shows_delta ? line.size() + 3 : 0;
        if (style_.shows_delta) line += "+0.000000000" + after_delta_;
        line_.places = {static_cast<uint32_t>(nanoseconds), static_cast<uint32_t>(delta),
                        static_cast<uint32_t>(line.copy(line_.bytes, sizeof line_.bytes - 1))};
        second_start_ = time - time % second;
        usual_until_ = second_start_ + std::min(second, INT64_MAX - second_start_);
    }
    return std::copy(text.begin(), text.end(), out);
}

char* TimeWriter::write_cycles(char* out, uint64_t cycles) {
    out = fmt::format_to(out, "{}{:020}{}", opening_, cycles, after_time_);
    if (!style_.shows_delta) return out;
    const std::optional<uint64_t> previous = std::exchange(previous_cycles_, cycles);
    return put(
        previous ? fmt::format_to(out, "+{:012}", cycles - *previous) : fmt::format_to(out, "+{:?<12}", ""),
        after_delta_);
}

char* TimeWriter::write_unusual(char* out, int64_t time, uint64_t cycles) {
    if (time == ctf::no_time) return out;
    if (style_.clock == Clock::cycles) return write_cycles(out, cycles);
    out = put(write_time(out, time), after_time_);
    const int64_t previous = std::exchange(previous_time_, time);
    if (!style_.shows_delta) return out;
    if (previous == ctf::no_time) return put(put(out, "+?.?????????"), after_delta_);
    const uint64_t delta =
        static_cast<uint64_t>(std::max(time, previous)) - static_cast<uint64_t>(std::min(time, previous));
    *out++ = time < previous ? '-' : '+';
    out = io::write_decimal(out, delta / second);
    *out++ = '.';
    return put(io::write_nine_digits(out, static_cast<uint32_t>(delta % second)), after_delta_);
}

}  // namespace furrow::view
