#include "view/typed_time.hpp"

#include <fmt/core.h>

#include <charconv>

#include "ctf/reader/time_span.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::view {
namespace {

constexpr int64_t second = 1'000'000'000;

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

    /// Also returns true if there is none.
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

TypedTime::TypedTime(std::string_view text, std::string_view option, bool is_utc) : is_utc_(is_utc) {
    TimeScanner scanner(text);
    const auto take_time_of_day = [&] {
        return scanner.take_number(hour_, 0, 23) && scanner.take(':') &&
               scanner.take_number(minute_, 0, 59) &&
               (!scanner.take(':') ||
                (scanner.take_number(second_, 0, 60) && scanner.take_fraction(nanoseconds_)));
    };
    bool is_valid = false;
    if (text.starts_with('+')) {
        const uint64_t offset = text::read_nanoseconds(text.substr(1), second).value_or(UINT64_MAX);
        offset_ = static_cast<int64_t>(offset);
        if (offset <= INT64_MAX) return;
    } else if (text.find('-', 1) != std::string_view::npos) {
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
        throw UsageError(
            fmt::format("{} cannot take {} as a time; write hh:mm[:ss[.n]], 'YYYY-MM-DD [hh:mm[:ss[.n]]]', "
                        "SECONDS[.n] or +DURATION",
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
    if (int64_t time = 0; offset_)
        return __builtin_add_overflow(reference, *offset_, &time) ? INT64_MAX : time;
    return time_ ? *time_ : combine(calendar_time(reference, is_utc_)).value_or(reference);
}

ctf::TimeRange resolve_range(const std::optional<TypedTime>& begin, const std::optional<TypedTime>& end,
                             const ctf::Catalog& catalog) {
    const auto classes = catalog.event_classes();
    if (!classes.empty() &&
        std::ranges::none_of(classes, [](const auto* layout) { return layout->stream->clock.has_value(); }))
        throw Error("the trace has no clock, so its events are in no time range");
    int64_t first = 0;
    if ((begin && begin->needs_reference()) || (end && end->needs_reference()))
        first = ctf::find_first_time(catalog).value_or(std::time(nullptr) * second);
    const ctf::TimeRange range{begin ? begin->resolve(first) : ctf::no_time + 1,
                               end ? end->resolve(first) : INT64_MAX};
    if (range.begin > range.end) throw UsageError("the time range ends before it begins");
    return range;
}

}  // namespace furrow::view
