#include "analysis/model/table.hpp"

#include <stdexcept>

namespace furrow::analysis {
namespace {

const Column& find_column(const Columns& columns, std::string_view key) {
    const auto found = std::ranges::find(columns, key, &Column::key);
    if (found == columns.end()) throw std::out_of_range("a table has no column " + std::string(key));
    return *found;
}

}  // namespace

const Column& Table::column(std::string_view key) const { return find_column(*columns_, key); }

uint64_t Table::sum(std::string_view key) const {
    uint64_t total = 0;
    for (size_t index = 0; index < size_; ++index) total += (*this)[index].number(key);
    return total;
}

const Column& Row::column(std::string_view key) const { return find_column(*columns_, key); }
Value Row::operator[](const Column& column) const { return column.read(item_); }
Value Row::operator[](std::string_view key) const { return (*this)[column(key)]; }

uint64_t Row::number(std::string_view key) const { return get<uint64_t>(key); }
std::string Row::text(std::string_view key) const { return get<std::string>(key); }
const symbols::Frame* Row::frame(std::string_view key) const { return get<const symbols::Frame*>(key); }
Table Row::table(std::string_view key) const { return get<Table>(key); }

}  // namespace furrow::analysis
