#pragma once

#include <optional>

#include "query/database.hpp"

// The tables whose rows a pass derives from events.
namespace furrow::query {

/// Makes the rows of one scan. A row's cells are given in the order of the table's columns, wanted or not.
class Rows {
public:
    Rows(const Table& table, const ScanRequest& request, RowSink& sink);

    /// Whether any of the columns with these names is asked for.
    bool wants(std::initializer_list<std::string_view> names) const;
    const ScanRequest& request() const { return request_; }

    Rows& begin() {
        row_.emplace(sink_.rows, request_.columns.size(), ++count_);
        column_ = 0;
        return *this;
    }
    RowWriter& writer() { return *row_; }
    void end() {
        row_->finish(request_.comparisons);
        sink_.pass_on_if_full();
    }

    /// A number, a text or a Cell. A function is called only if its column is wanted. An empty text is null.
    template <typename Value>
    Rows& operator<<(const Value& value) {
        const std::vector<size_t>& cells = cells_[column_++];
        for (const size_t cell : cells) set(cell, value);
        return *this;
    }
    /// Those of owner_columns().
    Rows& operator<<(const analysis::Thread& thread) {
        return *this << thread.process->pid << thread.tid << thread.name << thread.process->host;
    }
    /// Those of place_columns(). `find()` gives a frame, or null.
    template <typename Find>
    Rows& place(const Find& find) {
        constexpr size_t count = 4;
        const bool is_wanted = std::ranges::any_of(std::span(cells_).subspan(column_, count),
                                                   [](const auto& cells) { return !cells.empty(); });
        const symbols::Frame* const frame = is_wanted ? find() : nullptr;
        if (frame == nullptr) {
            column_ += count;
            return *this;
        }
        return *this << [&] { return frame->name(); } << frame->file
                     << (frame->line != 0 ? Cell::of(frame->line) : Cell()) << frame->binary;
    }

private:
    template <typename Value>
    void set(size_t cell, const Value& value) {
        if constexpr (std::is_invocable_v<Value>) {
            set(cell, value());
        } else if constexpr (requires { value.has_value(); }) {
            if (value) set(cell, *value);
        } else if constexpr (std::is_same_v<Value, Cell>) {
            row_->set(cell, value);
        } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
            if (const std::string_view text = value; !text.empty()) row_->set(cell, Cell::of(text));
        } else {
            row_->set(cell, Cell::of(value));
        }
    }

    const Table& table_;
    const ScanRequest& request_;
    RowSink& sink_;
    /// By column: its cells in a row.
    std::vector<std::vector<size_t>> cells_;
    std::optional<RowWriter> row_;
    size_t column_ = 0;
    uint64_t count_ = 0;
};

class DerivedTable final : public Table {
public:
    /// It runs the pass.
    using Fill = std::function<void(analysis::Pass&, Rows&)>;

    DerivedTable(const Database& database, std::string own_name, std::string own_description,
                 std::initializer_list<std::vector<Column>> groups, Fill own_fill);

    void scan(const ScanRequest& request, RowSink& sink) const override;

    Fill fill;

private:
    const Database& database_;
};

/// begin_ns, end_ns and duration_ns.
std::vector<Column> span_columns();
/// function, file, line and binary.
std::vector<Column> place_columns();
/// pid, tid, thread and host.
std::vector<Column> owner_columns(const Database& database);

/// Reads the trace ahead if the scan needs names or stacks, so that even a library's constructors have those.
void look_ahead_for_names(analysis::Pass& pass, const Rows& rows, analysis::Topics topics);

/// The same in each pass, and in each trace of the same binaries. Nothing for the empty stack.
std::optional<int64_t> id_of_stack(const analysis::Pass& pass, analysis::StackNumber stack);

/// Wants a topic, and does nothing with it.
class Bystander final : public analysis::Observer {
public:
    explicit Bystander(analysis::Topics topics) : topics_(topics) {}
    analysis::Topics topics() const override { return topics_; }

private:
    analysis::Topics topics_;
};

}  // namespace furrow::query
