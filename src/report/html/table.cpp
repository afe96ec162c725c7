#include "report/html/table.hpp"

#include <cmath>

#include "analysis/model/names.hpp"

namespace furrow::report::html {
namespace {

using analysis::Type;

constexpr size_t max_table_rows = 2'000;
constexpr size_t max_table_bytes = 200'000;
constexpr size_t table_label_capacity = 100'000;
constexpr size_t max_frames = 48;

/// "label", or a Unit of web/src/data.ts.
const char* unit_of(Type type) {
    switch (type) {
        case Type::count: return "count";
        case Type::bytes: return "bytes";
        case Type::duration: return "ns";
        case Type::time: return "time";
        case Type::rate: return "rate";
        default: return "label";
    }
}

/// Numbers the buckets as web/src/data.ts does: four for each doubling.
size_t bucket_of(uint64_t duration) {
    const auto power = static_cast<unsigned>(std::bit_width(duration | 1U)) - 1;
    const uint64_t quarter = power >= 2 ? duration >> (power - 2) : duration << (2 - power);
    return 4 * size_t{power} + quarter % 4;
}

class RowWriter {
public:
    RowWriter(io::JsonWriter& json, Labels& labels, int64_t origin)
        : json_(json), labels_(labels), origin_(origin) {}

    void write(const PageTable& layout, const analysis::Row& row) {
        json_.key("cells").array([&] {
            for (const PageColumn& column : layout.columns) {
                if (!column.title.empty()) write_value(json_, column, row);
            }
        });
        for (const PageColumn& column : layout.columns) {
            if (!column.title.empty()) continue;
            io::JsonWriter value({});
            write_value(value, column, row);
            if (!value.text().empty()) json_.key(column.key).raw(value.text());
        }
    }

private:
    void write_value(io::JsonWriter& json, const PageColumn& column, const analysis::Row& row) {
        if (column.write) return column.write(json, row);
        if (column.label) return json.value(column.label(row));
        const analysis::Value value = row[column.key];
        switch (row.column(column.key).type) {
            case Type::time: return json.value(analysis::elapsed(origin_, std::get<int64_t>(value)));
            case Type::rate:
                return json.value(std::isfinite(std::get<double>(value)) ? std::get<double>(value) : 0);
            case Type::text: return json.value(labels_.add(std::get<std::string>(value)));
            case Type::process:
                return json.value(labels_.add(name_with_id(*std::get<const analysis::Process*>(value))));
            case Type::thread: {
                const analysis::Thread* const thread = std::get<const analysis::Thread*>(value);
                return json.value(labels_.add(thread != nullptr ? name_with_id(*thread) : column.if_unknown));
            }
            case Type::frame:
            case Type::function: {
                const symbols::Frame* const frame = std::get<const symbols::Frame*>(value);
                return json.value(frame != nullptr ? labels_.add(*frame) : labels_.add(column.if_unknown));
            }
            case Type::stack: return write_stack(json, std::get<symbols::Frames>(value));
            case Type::histogram:
                return write_histogram(json, *std::get<const analysis::Distribution*>(value));
            default: return json.value(std::get<uint64_t>(value));
        }
    }

    void write_stack(io::JsonWriter& json, const symbols::Frames& frames) {
        if (frames.empty()) return;
        json.array([&] {
            for (size_t index = 0; index < std::min(frames.size(), max_frames); ++index)
                json.value(labels_.add(*frames[index]));
        });
    }

    static void write_histogram(io::JsonWriter& json, const analysis::Distribution& durations) {
        if (durations.count() == 0) return;
        const std::vector<analysis::Distribution::Bar> bars = durations.histogram(2);
        const size_t first = bucket_of(bars.front().min);
        std::vector<uint64_t> counts(bucket_of(bars.back().min) - first + 1);
        for (const analysis::Distribution::Bar& bar : bars) counts[bucket_of(bar.min) - first] += bar.count;
        json.object([&] {
            json.member("first", first);
            json.member("counts", counts);
            json.member("p50", durations.quantile(500));
            json.member("p99", durations.quantile(990));
        });
    }

    io::JsonWriter& json_;
    Labels& labels_;
    int64_t origin_;
};

}  // namespace

void write_table(io::JsonWriter& json, const PageTable& layout, const analysis::Table& table, Labels& labels,
                 int64_t origin) {
    labels.allow(table_label_capacity);
    if (table.empty()) return;
    std::vector<PageColumn> cells = layout.columns;
    std::erase_if(cells, [](const PageColumn& column) { return column.title.empty(); });
    json.object([&] {
        json.member("section", layout.section);
        json.member("title", layout.title);
        json.key("columns").objects(cells, [&](const PageColumn& column) {
            json.member("title", column.title);
            json.member("unit", column.label ? "label" : unit_of(table.column(column.key).type));
        });
        if (!layout.divides.empty()) json.member("divides", labels.add(layout.divides));
        json.member("order", layout.order);
        json.member("total", table.size());
        json.key("rows").array([&] {
            const size_t end = json.text().size() + max_table_bytes;
            for (size_t index = 0; index < std::min(table.size(), max_table_rows); ++index) {
                if (json.text().size() > end || labels.is_nearly_full()) break;
                json.object([&] { RowWriter(json, labels, origin).write(layout, table[index]); });
            }
        });
    });
}

}  // namespace furrow::report::html
