#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>

#include "ctf/reader/catalog.hpp"

namespace furrow::view {

/// A bound of a time range as it was typed.
class TypedTime {
public:
    /// Takes "YYYY-MM-DD [hh:mm[:ss[.n]]]", "hh:mm[:ss[.n]]" , "[-]seconds[.n]" or "+duration", which counts
    /// from the first event. Throws a UsageError that names `option`.
    TypedTime(std::string_view text, std::string_view option, bool is_utc);

    bool needs_reference() const { return !time_; }
    /// In nanoseconds. `reference` is the time of the first event, which gives a time of day its date.
    int64_t resolve(int64_t reference) const;

private:
    std::optional<int64_t> combine(std::tm date) const;

    bool is_utc_;
    std::optional<int64_t> time_;
    std::optional<int64_t> offset_;
    int hour_ = 0;
    int minute_ = 0;
    int second_ = 0;
    int64_t nanoseconds_ = 0;
};

/// Throws an Error if the trace has no clock, and a UsageError if the range ends before it begins.
ctf::TimeRange resolve_range(const std::optional<TypedTime>& begin, const std::optional<TypedTime>& end,
                             const ctf::Catalog& catalog);

}  // namespace furrow::view
