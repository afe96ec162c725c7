#include "view/lines/csv_format.hpp"

#include <map>
#include <span>

#include "io/formatting.hpp"
#include "view/lines/json_format.hpp"

namespace furrow::view {
namespace {

using Action = Plan::Action;
using ctf::Kind;

/// A kernel trace describes thousands of fields, and each row would be mostly commas.
constexpr size_t max_columns = 256;

std::vector<NamedField> context_columns(const ctf::EventLayout& layout) {
    std::vector<NamedField> fields = context_fields(layout);
    for (NamedField& field : fields) field.name.insert(0, "context.");
    return fields;
}

std::vector<NamedField> payload_columns(const ctf::EventLayout& layout) {
    std::vector<NamedField> fields = member_fields(layout.payload);
    for (NamedField& field : fields) {
        const std::string& name = field.name;
        if (name == "time_ns" || name == "name" || name == "other_fields" || name == "trace.host" ||
            name.starts_with("context.") || name.starts_with("fields.")) {
            field.name.insert(0, "fields.");
        }
    }
    return fields;
}

void add_cell(Plan& plan, const ctf::Node& node) {
    std::vector<Plan> parts;
    switch (node.kind) {
        case Kind::integer:
        case Kind::bit_array:
            return plan.add(node.type->is_signed ? Action::signed_decimal : Action::unsigned_decimal, &node);
        case Kind::string: return plan.add(Action::csv_string, &node);
        case Kind::variant:
        case Kind::optional:
            for (const ctf::Node& option : node.children) add_cell(parts.emplace_back(), option);
            parts.emplace_back();
            return plan.add(Action::choice, &node, std::move(parts));
        case Kind::structure:
        case Kind::array:
            add_json_value(parts.emplace_back(), node);
            return plan.add(Action::csv_cell, &node, std::move(parts));
        default:
            // JSON's quotes around a blob or an infinity are CSV's too.
            return add_json_value(plan, node);
    }
}

void add_cells(Plan& plan, std::span<const NamedField> cells) {
    for (const NamedField& cell : cells) {
        plan.add(",");
        plan.set_in_packet(cell.is_in_packet);
        if (cell.node != nullptr) add_cell(plan, *cell.node);
    }
    plan.set_in_packet(false);
}

class CsvFormat final : public LineFormat {
public:
    CsvFormat(const std::vector<const ctf::EventLayout*>& classes, bool expects_more_classes,
              bool names_hosts, const std::string* debug_info)
        : heading_(names_hosts ? "time_ns,trace.host,name" : "time_ns,name"),
          has_overflow_(expects_more_classes),
          names_hosts_(names_hosts),
          debug_info_(debug_info) {
        for (const auto columns_of : {context_columns, payload_columns}) {
            first_payload_column_ = columns_.size();
            if (columns_of == payload_columns && debug_info_ != nullptr) {
                for (const char* name : {"bin", "func", "src", "inlined"})
                    heading_.append(",context.debug_info.").append(name);
            }
            for (const ctf::EventLayout* layout : classes) {
                for (const NamedField& field : columns_of(*layout)) add_column(field.name);
            }
        }
    }

    std::string heading() const override { return heading_ + (has_overflow_ ? ",other_fields\n" : "\n"); }

    Plan plan(const ctf::TraceClass& trace, const ctf::EventLayout& layout) const override {
        std::vector<NamedField> cells(columns_.size());
        std::vector<NamedField> others;
        for (const auto columns_of : {context_columns, payload_columns}) {
            for (NamedField& field : columns_of(layout)) {
                const auto column = columns_.find(field.name);
                (column == columns_.end() ? others.emplace_back() : cells[column->second]) = std::move(field);
            }
        }
        Plan plan;
        if (layout.stream->clock) plan.add(Action::time, nullptr);
        if (names_hosts_) plan.add("," + io::csv_string(trace.environment_text("hostname").value_or("")));
        Plan shared;
        Plan& contexts = layout.specific_context.children.empty() ? shared : plan;
        contexts.add("," + io::csv_string(layout.type->name));
        add_cells(contexts, std::span(cells).first(first_payload_column_));
        if (&contexts == &shared) plan.add_contexts(layout, std::move(shared));
        if (debug_info_ != nullptr) plan.add_variable(layout, *debug_info_);
        add_cells(plan, std::span(cells).subspan(first_payload_column_));
        if (has_overflow_) plan.add(",");
        if (!others.empty()) {
            std::vector<Plan> parts(1);
            add_json_object(parts[0], others);
            plan.add(Action::csv_cell, &layout.payload, std::move(parts));
        }
        plan.add("\n");
        return plan;
    }

private:
    void add_column(const std::string& name) {
        if (columns_.contains(name)) return;
        if (columns_.size() == max_columns) {
            has_overflow_ = true;
        } else {
            columns_.emplace(name, columns_.size());
            heading_ += "," + io::csv_string(name);
        }
    }

    std::map<std::string, size_t> columns_;
    std::string heading_;
    size_t first_payload_column_ = 0;
    bool has_overflow_;
    bool names_hosts_;
    const std::string* debug_info_;
};

}  // namespace

std::unique_ptr<LineFormat> csv_format(const std::vector<const ctf::EventLayout*>& classes,
                                       bool expects_more_classes, bool names_hosts,
                                       const std::string* debug_info) {
    return std::make_unique<CsvFormat>(classes, expects_more_classes, names_hosts, debug_info);
}

}  // namespace furrow::view
