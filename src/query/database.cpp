#include "query/database.hpp"

#include <algorithm>

#include "ctf/reader/stream_scanner.hpp"
#include "os/error.hpp"
#include "query/field_columns.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::query {
namespace {

constexpr size_t max_lines = 100;

}  // namespace

size_t Table::find_column(std::string_view wanted) const {
    std::vector<std::string> names;
    for (const Column& column : columns) {
        if (column.name == wanted) return names.size();
        names.push_back(column.name);
    }
    throw UsageError("the table " + text::in_quotes(name) + " has no column " + text::in_quotes(wanted) +
                     text::suggestion(wanted, names));
}

Database::Database(std::vector<std::filesystem::path> paths, analysis::PassOptions options)
    : paths_(std::move(paths)),
      pass_(paths_, std::move(options), [this](const ctf::Notice& notice) { take_notice(notice); }) {
    add_slice_tables(*this, tables_);
    add_stack_tables(*this, tables_);
    add_owner_tables(*this, tables_);
    add_event_tables(*this, tables_);
    DistinctNames names({"tables", "columns"});
    for (const auto& table : tables_) table->name = names.take(table->name, "event:");
    if (pass_.span().begin > pass_.span().end) add_warning("the time range is outside the trace");
    for (std::string& line : ctf::Selector(chosen_events()).find_misspellings(catalog().event_classes()))
        add_warning(std::move(line));
}

std::vector<std::string> Database::table_names() const {
    std::vector<std::string> names;
    names.reserve(tables_.size());
    for (const auto& table : tables_) names.push_back(table->name);
    return names;
}

const Table& Database::table(std::string_view name) const {
    const auto found = std::ranges::find(tables_, name, &Table::name);
    if (found == tables_.end())
        throw UsageError("the trace has no table " + text::in_quotes(name) +
                         text::suggestion(name, table_names()));
    return **found;
}

std::unique_ptr<analysis::Pass> Database::make_pass(RowSink& sink) const {
    analysis::PassOptions options = pass_.options();
    options.note_progress = [&sink](uint64_t bytes) { sink.note_progress(bytes); };
    return std::make_unique<analysis::Pass>(paths_, std::move(options),
                                            [this](const ctf::Notice& notice) { take_notice(notice); });
}

void Database::take_notice(const ctf::Notice& notice) const {
    if (notice.is_loss()) return;
    const std::lock_guard lock(mutex_);
    std::set<std::string>& lines = notice.kind == ctf::Notice::Kind::damage ? damage_ : warnings_;
    if (lines.size() < max_lines) lines.insert(describe(notice, ctf::format_seconds));
}

void Database::add_warning(std::string line) const {
    const std::lock_guard lock(mutex_);
    if (warnings_.size() < max_lines) warnings_.insert(std::move(line));
}

void Database::for_each_loss(const std::function<void(const ctf::Notice&)>& take) const {
    const ctf::TimeRange range = chosen_events().range;
    for (const auto& stream : catalog().streams()) {
        ctf::StreamScanner scanner(*stream, range, true);
        std::vector<ctf::Notice> notices;
        for (bool goes_on = true; goes_on; notices.clear()) {
            goes_on = scanner.next(notices).has_value();
            for (const ctf::Notice& notice : notices) notice.is_loss() ? take(notice) : take_notice(notice);
        }
    }
}

std::vector<std::string> Database::warnings() const {
    ctf::Tally lost;
    for_each_loss([&](const ctf::Notice& notice) { lost.add(notice); });
    std::vector<std::string> lines = lost.warnings();
    const std::lock_guard lock(mutex_);
    lines.insert(lines.end(), warnings_.begin(), warnings_.end());
    return lines;
}

std::vector<std::string> Database::damage() const {
    const std::lock_guard lock(mutex_);
    return {damage_.begin(), damage_.end()};
}

std::vector<int64_t> Database::split_times(uint64_t bytes) const {
    if (catalog().bytes() <= bytes || needs_pass_for_events()) return {};
    // Runs of packets, by their first time. They are small beside a part, and so few in all.
    std::vector<std::pair<int64_t, uint64_t>> runs;
    for (const auto& stream : catalog().streams()) {
        ctf::StreamScanner scanner(*stream, {}, true);
        std::vector<ctf::Notice> notices;
        for (bool is_new = true; const std::optional<ctf::Packet> packet = scanner.next(notices);
             notices.clear()) {
            if (packet->header.begin == ctf::no_time) return {};
            if (is_new) runs.emplace_back(packet->header.begin, 0);
            is_new = (runs.back().second += packet->size) >= bytes / 16 / catalog().streams().size();
        }
    }
    std::ranges::sort(runs);
    std::vector<int64_t> times;
    for (uint64_t sum = 0; const auto& [time, size] : runs) {
        if (sum >= bytes && (times.empty() || time > times.back())) {
            times.push_back(time);
            sum = 0;
        }
        sum += size;
    }
    return times;
}

}  // namespace furrow::query
