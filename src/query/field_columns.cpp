#include "query/field_columns.hpp"

#include <algorithm>
#include <charconv>

#include "io/formatting.hpp"
#include "view/lines/json_format.hpp"

namespace furrow::query {
namespace {

using ctf::Kind;

struct ColumnType {
    Type type;
    bool is_list = false;
    bool is_mixed = false;
};

bool is_integer(Type type) { return type <= Type::wide_integer; }
bool is_signed(Type type) { return type >= Type::int8 && type <= Type::int64; }

/// 0 for one byte, 3 for eight.
int rank_of(Type type) { return std::max(0, int(type) - int(is_signed(type) ? Type::int8 : Type::uint8)); }

Type join(Type left, Type right) {
    if (left == right) return left;
    if (left > right) std::swap(left, right);
    if (right >= Type::text) return Type::text;
    if (!is_integer(right)) return Type::float64;
    if (right == Type::wide_integer || is_signed(left) == is_signed(right)) return right;
    if (left == Type::uint64) return Type::wide_integer;
    return Type(int(Type::int8) + std::max(rank_of(left) + 1, rank_of(right)));
}

ColumnType join(ColumnType left, ColumnType right) {
    const Type type = join(left.type, right.type);
    const auto family = [](ColumnType each) {
        return each.is_list || each.type >= Type::text ? 2 : is_integer(each.type) ? 0 : 1;
    };
    const bool is_mixed = left.is_mixed || right.is_mixed || family(left) != family(right);
    if (!left.is_list && !right.is_list) return {type, false, is_mixed};
    const bool fits = left.is_list && right.is_list && is_integer(left.type) == is_integer(right.type) &&
                      type != Type::wide_integer;
    return fits ? ColumnType{type, true} : ColumnType{Type::text, false, is_mixed};
}

/// Nothing for what only JSON can hold.
std::optional<ColumnType> type_of(const ctf::Node& node) {
    const unsigned bits = node.type->bits == 0 ? 64 : node.type->bits;
    switch (node.kind) {
        case Kind::boolean: return {{Type::boolean}};
        case Kind::integer:
        case Kind::bit_array:
            return {{Type(int(node.type->is_signed ? Type::int8 : Type::uint8) +
                          std::bit_width((bits - 1) / 8))}};
        case Kind::real: return {{bits <= 32 ? Type::float32 : Type::float64}};
        case Kind::string: return {{Type::text}};
        case Kind::blob: return {{Type::blob}};
        case Kind::array:
            if (node.children[0].kind > Kind::real) return std::nullopt;
            return {{type_of(node.children[0])->type, true}};
        case Kind::structure: return std::nullopt;
        default: break;
    }
    std::optional<ColumnType> all;
    for (const ctf::Node& option : node.children) {
        const std::optional<ColumnType> own = type_of(option);
        if (!own || own->is_list) return std::nullopt;
        all = all ? join(*all, *own) : own;
    }
    return all;
}

Cell number_of(const ctf::Field& field) {
    if (field.kind() == Kind::real) return Cell::of(field.real());
    if (field.kind() == Kind::boolean) return Cell::of(field.bits() != 0);
    return {field.type().is_signed ? Cell::Tag::signed_integer : Cell::Tag::unsigned_integer,
            field.integer()};
}

double with_shortest_digits(float single) {
    char digits[io::longest_number];
    double number = single;
    std::from_chars(digits, std::to_chars(digits, digits + sizeof digits, single).ptr, number);
    return number;
}

std::string in_lower_case(std::string name) {
    std::ranges::transform(name, name.begin(), [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? char(letter | 32) : letter;
    });
    return name;
}

}  // namespace

DistinctNames::DistinctNames(const std::vector<std::string>& taken) {
    for (const std::string& name : taken) taken_.insert(in_lower_case(name));
}

std::string DistinctNames::take(const std::string& name, const std::string& prefix) {
    std::string own = name.substr(0, name.find('\0'));
    if (!own.empty() && taken_.insert(in_lower_case(own)).second) return own;
    own.insert(0, prefix);
    const size_t size = own.size();
    while (!taken_.insert(in_lower_case(own)).second)
        own.replace(size, own.npos, "_" + std::to_string(taken_.size()) + own.substr(size));
    return own;
}

std::vector<std::pair<FieldColumns::Key, analysis::FlatField>> FieldColumns::fields_of(
    const ctf::EventLayout& layout) const {
    std::vector<std::pair<Key, analysis::FlatField>> fields;
    std::map<std::pair<bool, std::string>, size_t> counts;
    for (const analysis::FlatField& field : analysis::flat_fields(layout)) {
        if (wants_(layout, field))
            fields.emplace_back(
                Key{field.is_context(), field.name, counts[{field.is_context(), field.name}]++}, field);
    }
    return fields;
}

FieldColumns::FieldColumns(const std::vector<const ctf::EventLayout*>& classes, std::vector<Column>& columns,
                           Wants wants)
    : wants_(std::move(wants)) {
    struct Found {
        Key key;
        ColumnType type;
        bool has_labels;
    };
    std::vector<Found> found;
    std::map<Key, size_t> indexes;
    for (const ctf::EventLayout* layout : classes) {
        for (const auto& [key, field] : fields_of(*layout)) {
            const ColumnType type = type_of(*field.node).value_or(ColumnType{Type::text});
            const auto [entry, is_new] = indexes.try_emplace(key, found.size());
            Found& column = is_new ? found.emplace_back(Found{key, type, false}) : found[entry->second];
            column.type = join(column.type, type);
            column.has_labels |= field.node->kind == Kind::integer && !field.node->type->mappings.empty();
        }
    }
    std::ranges::stable_sort(found, {}, [](const Found& each) { return std::get<bool>(each.key); });

    DistinctNames names({});
    for (const Column& column : columns) names.take(column.name, "");
    std::vector<std::string> own_names;
    own_names.reserve(found.size());
    // Before the labels, so that those take no field's name.
    for (const Found& each : found)
        own_names.push_back(
            names.take(std::get<std::string>(each.key), std::get<bool>(each.key) ? "context." : "fields."));
    for (size_t index = 0; const Found& each : found) {
        Places& places = places_[each.key] = {columns.size(), std::nullopt};
        columns.push_back({own_names[index++], each.type.type, each.type.is_list, false, each.type.is_mixed});
        if (!each.has_labels) continue;
        places.label = columns.size();
        columns.push_back({names.take(columns.back().name + "_label", "")});
    }
}

FieldColumns::Reader FieldColumns::reader(const ctf::EventLayout& layout, const std::vector<Column>& columns,
                                          const ScanRequest& request) const {
    using Way = Reader::Way;
    Reader reader;
    reader.is_for_sql_ = request.is_for_sql;
    std::multimap<size_t, size_t> cells;
    for (const size_t column : request.columns) cells.emplace(column, cells.size());
    for (const auto& [key, field] : fields_of(layout)) {
        const auto places = places_.find(key);
        if (places == places_.end()) continue;
        const Column& column = columns[places->second.value];
        const ctf::Node& node = *field.node;
        const auto add = [&, own = field](size_t place, Way way) {
            for (auto [cell, end] = cells.equal_range(place); cell != end; ++cell) {
                Reader::Step& step = reader.steps_.emplace_back(Reader::Step{
                    way,
                    node.type->is_signed ? Cell::Tag::signed_integer : Cell::Tag::unsigned_integer,
                    cell->second,
                    own,
                    {},
                    column.type == Type::blob && !request.is_for_sql});
                step.json.set_in_packet(own.is_in_packet());
                if (way == Way::json) view::add_json_value(step.json, node);
            }
        };
        const std::optional<ColumnType> type = type_of(node);
        add(places->second.value, node.kind == Kind::integer                         ? Way::integer
                                  : node.kind == Kind::real && node.type->bits == 64 ? Way::real
                                  : column.is_list && !request.is_for_sql            ? Way::list
                                  : type && !type->is_list                           ? Way::scalar
                                                                                     : Way::json);
        if (places->second.label && node.kind == Kind::integer) add(*places->second.label, Way::label);
    }
    return reader;
}

void FieldColumns::Reader::take_over(std::vector<Comparison>& comparisons) {
    using enum Comparison::Operator;
    std::erase_if(comparisons, [&](const Comparison& comparison) {
        const auto step = std::ranges::find(steps_, comparison.index, &Step::index);
        const Cell& number = comparison.number;
        if (step == steps_.end() || step->way != Way::integer || step->field.is_in_packet() ||
            !number.is_number() || number.tag == Cell::Tag::real ||
            (number.tag != step->tag && number.bits > INT64_MAX))
            return false;
        const uint64_t least = step->tag == Cell::Tag::signed_integer ? uint64_t{1} << 63U : 0;
        const Comparison::Operator operation = comparison.operation;
        const ctf::Range allowed = operation <= unequal ? ctf::Range{number.bits, number.bits}
                                   : operation == less_or_equal || operation == greater
                                       ? ctf::Range{least, number.bits}
                                       : ctf::Range{number.bits, least - 1};
        tests_.push_back(
            {step->field.node, allowed, operation == unequal || operation == less || operation == greater});
        return true;
    });
}

void FieldColumns::Reader::fill_rest(const ctf::Event& event, RowWriter& row) {
    for (const Step& step : steps_) {
        if (row.view()[step.index].tag == Cell::Tag::null) run(step, event, row);
    }
}

void FieldColumns::Reader::set_scalar(const Step& step, const ctf::Field& field, RowWriter& row) {
    if (field.kind() == Kind::string) return row.set(step.index, Cell::of(field.text(scratch_)));
    if (field.kind() == Kind::real && field.type().bits <= 32 && is_for_sql_)
        return row.set(step.index, Cell::of(with_shortest_digits(static_cast<float>(field.real()))));
    if (field.kind() != Kind::blob) return row.set(step.index, number_of(field));
    if (step.keeps_blob) return row.set(step.index, {Cell::Tag::blob, 0, field.bytes()});
    row.set_bytes(step.index, Cell::Tag::text, [&](io::ByteBuffer& buffer) {
        buffer.commit(io::write_bytes(buffer.reserve(2 * field.size()), field.bytes(), 0));
    });
}

void FieldColumns::Reader::run(const Step& step, const ctf::Event& event, RowWriter& row) {
    const ctf::Field field = step.field.in(event);
    switch (step.way) {
        case Way::integer:
        case Way::real:
        case Way::scalar:
            if (const ctf::Field inner = field.unwrapped()) set_scalar(step, inner, row);
            return;
        case Way::label:
            if (const std::string* label = analysis::label_of(field)) row.set(step.index, Cell::of(*label));
            return;
        case Way::list:
            return row.set_bytes(step.index, Cell::Tag::list, [&](io::ByteBuffer& buffer) {
                for (uint64_t index = 0; index < field.size(); ++index) {
                    const uint64_t bits = number_of(field.element(index)).bits;
                    buffer.append({reinterpret_cast<const char*>(&bits), sizeof bits});
                }
            });
        case Way::json:
            return row.set_bytes(step.index, Cell::Tag::text,
                                 [&](io::ByteBuffer& buffer) { step.json.print(event, buffer); });
    }
}

}  // namespace furrow::query
