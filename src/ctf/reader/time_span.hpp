#pragma once

#include "ctf/reader/catalog.hpp"

namespace furrow::ctf {

/// The times of the first and the last event, from the ends of each stream. Nothing if no event has a time.
std::optional<TimeRange> find_time_span(const Catalog& catalog);
/// The time of the first event alone.
std::optional<int64_t> find_first_time(const Catalog& catalog);

}  // namespace furrow::ctf
