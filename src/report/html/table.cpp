#include "report/html/table.hpp"

namespace furrow::report::html {
namespace {

constexpr size_t max_frames = 48;

/// As web/src/data.ts numbers them.
size_t bucket_of(uint64_t duration) {
    const auto power = static_cast<unsigned>(std::bit_width(duration | 1U)) - 1;
    const uint64_t quarter = power >= 2 ? duration >> (power - 2) : duration << (2 - power);
    return 4 * size_t{power} + quarter % 4;
}

}  // namespace

std::string Table::json(size_t total) const {
    JsonList columns;
    for (const Column& column : columns_)
        columns.add(R"({{"title":"{}","unit":"{}"}})", column.title, column.unit);
    return fmt::format(R"({{"section":"{}","title":"{}","columns":{},"order":{},"total":{},"rows":{}}})",
                       section_, title_, columns.json(), order_, total, rows_.json());
}

std::string histogram_member(const analysis::Distribution& durations) {
    if (durations.count() == 0) return {};
    const std::vector<analysis::Distribution::Bar> bars = durations.histogram(2);
    const size_t first = bucket_of(bars.front().min);
    std::vector<uint64_t> counts(bucket_of(bars.back().min) - first + 1);
    for (const analysis::Distribution::Bar& bar : bars) counts[bucket_of(bar.min) - first] += bar.count;
    JsonList list;
    for (const uint64_t count : counts) list.add("{}", count);
    return fmt::format(R"(,"histogram":{{"first":{},"counts":{},"p50":{},"p99":{}}})", first, list.json(),
                       durations.quantile(500), durations.quantile(990));
}

std::string stack_member(const symbols::Frames& frames, Labels& labels) {
    if (frames.empty()) return {};
    JsonList stack;
    for (size_t place = 0; place < std::min(frames.size(), max_frames); ++place)
        stack.add("{}", labels.add(*frames[place]));
    return ",\"stack\":" + stack.json();
}

}  // namespace furrow::report::html
