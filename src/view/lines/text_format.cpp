#include "view/lines/text_format.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "io/formatting.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::view {
namespace {

using Action = Plan::Action;
using ctf::Kind;
using ctf::Node;

constexpr std::string_view log_level_names[] = {
    "EMERG",        "ALERT",      "CRIT",           "ERR",           "WARNING",
    "NOTICE",       "INFO",       "DEBUG_SYSTEM",   "DEBUG_PROGRAM", "DEBUG_PROCESS",
    "DEBUG_MODULE", "DEBUG_UNIT", "DEBUG_FUNCTION", "DEBUG_LINE",    "DEBUG"};

// Babeltrace's colours, with the same repeated sequence.
constexpr std::string_view field_name_colour = "\033[36m";
constexpr std::string_view event_name_colour = "\033[1m\033[1m\033[35m";
constexpr std::string_view unknown_colour = "\033[1m\033[1m\033[31m";

/// Once the option lists anything, only what it lists gets a name.
template <typename Switches>
Switches parse_switches(const std::vector<std::string>& words, std::string_view option,
                        const std::map<std::string, bool Switches::*>& known) {
    Switches switches;
    if (words.empty()) return switches;
    for (const auto& [name, member] : known) switches.*member = false;
    for (const std::string& word : words) {
        std::string choices = "all, none";
        for (const auto& [name, member] : known) {
            switches.*member |= word == name || word == "all";
            choices += ", " + name;
        }
        if (word != "all" && word != "none" && !known.contains(word)) {
            throw UsageError(std::string(option) + " does not know " + text::in_quotes(word) + "; it takes " +
                             choices);
        }
    }
    return switches;
}

class TextFormat final : public LineFormat {
public:
    TextFormat(const TextStyle& style, const std::string* debug_info)
        : style_(style), debug_info_(debug_info) {}

    Plan plan(const ctf::TraceClass& trace, const ctf::EventLayout& layout) const override {
        bool is_first = true;
        const auto add_scope = [&](Plan& plan, const Node& root, std::string_view name, bool has_names) {
            if (root.type == nullptr || root.is_internal) return;
            if (!std::exchange(is_first, false)) plan.add(", ");
            if (style_.names.scope) plan.add(style_.label(name));
            if (debug_info_ == nullptr || &root != &layout.common_context || root.children.empty())
                return add_field(plan, root, has_names);
            add_members(plan, root, has_names);
            plan.add_variable(layout, *debug_info_);
            plan.add(" }");
        };
        Plan opening(header(trace, layout));
        opening.set_in_packet(true);
        add_scope(opening, layout.stream->packet_context, "stream.packet.context", style_.names.context);
        opening.set_in_packet(false);
        add_scope(opening, layout.common_context, "stream.event.context", style_.names.context);
        Plan plan;
        if (debug_info_ == nullptr) {
            plan.add_contexts(layout, std::move(opening));
        } else {
            plan = std::move(opening);
        }
        add_scope(plan, layout.specific_context, "event.context", style_.names.context);
        add_scope(plan, layout.payload, "event.fields", style_.names.payload);
        plan.add("\n");
        return plan;
    }

private:
    std::string painted(std::string_view colour, std::string_view text) const {
        return std::string(style_.has_colour ? colour : "").append(text).append(style_.reset());
    }

    std::string header(const ctf::TraceClass& trace, const ctf::EventLayout& layout) const {
        const ctf::EventClass& event = *layout.type;
        const TextStyle::Fields& shown = style_.fields;
        const bool has_names = style_.names.header;
        const std::string_view comma = has_names && layout.stream->clock ? ", " : "";
        std::string line;
        if (shown.trace) {
            line.append(comma).append(has_names ? style_.label("trace") : "");
            const std::string host = trace.environment_text("hostname").value_or("");
            const char* slash = host.empty() || trace.subfolder.empty() ? "" : "/";
            line.append(text::printable(host + slash + trace.subfolder)).append(has_names ? ", " : "");
        }
        bool has_origin = false;
        const auto add = [&](bool is_shown, std::string_view name, const std::optional<std::string>& value) {
            if (!is_shown || !value) return;
            line.append(comma)
                .append(has_names    ? style_.label(name)
                        : has_origin ? ":"
                                     : "")
                .append(text::printable(*value));
            has_origin = true;
        };
        add(shown.hostname, "trace:hostname", trace.environment_text("hostname"));
        add(shown.domain, "trace:domain", trace.environment_text("domain"));
        add(shown.procname, "trace:procname", trace.environment_text("procname"));
        if (const auto vpid = trace.environment_text("vpid"))
            add(shown.vpid, "trace:vpid", "(" + *vpid + ")");
        if (const auto level = size_t(event.log_level.value_or(-1)); level < std::size(log_level_names)) {
            add(shown.log_level, "loglevel",
                "TRACE_" + std::string(log_level_names[level]) + " (" + std::to_string(level) + ")");
        }
        add(shown.emf_uri, "model.emf.uri", event.emf_uri);
        line.append(has_origin && !has_names ? " " : "")
            .append(comma)
            .append(has_names ? style_.label("name") : "");
        line += event.name.empty() ? painted(unknown_colour, "<unknown>")
                                   : painted(event_name_colour, text::printable(event.name));
        return line + (has_names ? ", " : ": ");
    }

    void add_value(Plan& plan, Action action, const Node& node) const {
        plan.add(style_.bold());
        plan.add(action, &node);
        plan.add(style_.reset());
    }

    void add_labels(Plan& plan, const Node& node, std::initializer_list<std::string_view> punctuation) const {
        std::vector<Plan> parts;
        for (const ctf::Mapping& mapping : node.type->mappings)
            parts.emplace_back(painted(style_.bold(), io::c_string(mapping.label, style_.is_for_terminal)));
        for (const std::string_view text : punctuation) parts.emplace_back(text);
        plan.add(Action::labels, &node, std::move(parts));
    }

    void add_integer(Plan& plan, const Node& node) const {
        const ctf::FieldClass& type = *node.type;
        if (!type.mappings.empty()) {
            plan.add("( ");
            add_labels(plan, node, {"", ", ", "", painted(unknown_colour, "<unknown>")});
            plan.add(" : container = ");
        }
        add_value(plan,
                  type.base != 10  ? Action::in_base
                  : type.is_signed ? Action::signed_decimal
                                   : Action::unsigned_decimal,
                  node);
        if (!type.mappings.empty()) plan.add(" )");
    }

    /// All of a structure but its closing brace.
    void add_members(Plan& plan, const Node& node, bool has_names) const {
        std::string_view separator = " ";
        plan.add("{");
        for (const Node& member : node.children) {
            if (member.is_internal) continue;
            plan.add(std::exchange(separator, ", "));
            if (has_names) plan.add(painted(field_name_colour, text::printable(member.name)) + " = ");
            add_field(plan, member, has_names);
        }
    }

    void add_array(Plan& plan, const Node& node, bool has_names) const {
        std::vector<Plan> parts{Plan(has_names ? "] = " : ""), Plan(has_names ? " [" : " "),
                                Plan(has_names ? ", [" : ", ")};
        add_field(parts[Plan::element], node.children[0], has_names);
        plan.add("[");
        plan.add(has_names ? Action::numbered_array : Action::array, &node, std::move(parts));
        plan.add(" ]");
    }

    void add_choice(Plan& plan, const Node& node, bool has_names) const {
        std::vector<Plan> parts;
        for (const Node& option : node.children) {
            add_field(parts.emplace_back("{ "), option, has_names);
            parts.back().add(" }");
        }
        parts.emplace_back("<none>");
        plan.add(Action::choice, &node, std::move(parts));
    }

    void add_field(Plan& plan, const Node& node, bool has_names) const {
        switch (node.kind) {
            case Kind::integer: return add_integer(plan, node);
            case Kind::boolean: return add_value(plan, Action::boolean, node);
            case Kind::real: return add_value(plan, Action::short_real, node);
            case Kind::string:
                return add_value(plan, style_.is_for_terminal ? Action::terminal_string : Action::c_string,
                                 node);
            case Kind::structure: add_members(plan, node, has_names); return plan.add(" }");
            case Kind::array: return add_array(plan, node, has_names);
            case Kind::variant:
            case Kind::optional: return add_choice(plan, node, has_names);
            case Kind::bit_array:
                add_value(plan, Action::in_base, node);
                if (!node.type->mappings.empty()) add_labels(plan, node, {" { ", ", ", " }", ""});
                return;
            case Kind::blob:
                plan.add("{ ");
                add_value(plan, Action::spaced_bytes, node);
                return plan.add(" }");
        }
    }

    TextStyle style_;
    const std::string* debug_info_;
};

}  // namespace

std::string TextStyle::label(std::string_view name) const {
    return std::string(bold()).append(name).append(reset()).append(" = ");
}

TextStyle::Names parse_names(const std::vector<std::string>& words) {
    using Names = TextStyle::Names;
    return parse_switches<Names>(words, "--names",
                                 {{"header", &Names::header},
                                  {"scope", &Names::scope},
                                  {"context", &Names::context},
                                  {"ctx", &Names::context},
                                  {"payload", &Names::payload},
                                  {"args", &Names::payload},
                                  {"arg", &Names::payload}});
}

TextStyle::Fields parse_fields(const std::vector<std::string>& words) {
    using Fields = TextStyle::Fields;
    return parse_switches<Fields>(words, "--fields",
                                  {{"trace", &Fields::trace},
                                   {"trace:hostname", &Fields::hostname},
                                   {"trace:domain", &Fields::domain},
                                   {"trace:procname", &Fields::procname},
                                   {"trace:vpid", &Fields::vpid},
                                   {"loglevel", &Fields::log_level},
                                   {"emf", &Fields::emf_uri}});
}

std::unique_ptr<LineFormat> text_format(const TextStyle& style, const std::string* debug_info) {
    return std::make_unique<TextFormat>(style, debug_info);
}

}  // namespace furrow::view
