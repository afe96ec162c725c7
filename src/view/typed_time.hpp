#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>

namespace furrow::view {

/// A bound of a time range as it was typed.
class TypedTime {
public:
    /// Takes "YYYY-MM-DD [hh:mm[:ss[.n]]]", "hh:mm[:ss[.n]]" or "[-]seconds[.n]". Throws a UsageError that
    /// names `option`.
    TypedTime(std::string_view text, std::string_view option, bool is_utc);

    bool needs_date() const { return !time_; }
    /// In nanoseconds. If it needs a date, that is the one of `reference`.
    int64_t resolve(int64_t reference) const;

private:
    std::optional<int64_t> combine(std::tm date) const;

    bool is_utc_;
    std::optional<int64_t> time_;
    int hour_ = 0;
    int minute_ = 0;
    int second_ = 0;
    int64_t nanoseconds_ = 0;
};

}  // namespace furrow::view
