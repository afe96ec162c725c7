#include "view/lines/plan.hpp"

#include <algorithm>
#include <utility>

#include "io/formatting.hpp"

namespace furrow::view {

namespace {

/// The size of a structure of numbers and text arrays that follow each other from the start of a byte.
std::optional<size_t> fixed_bytes(const ctf::Node& structure) {
    if (structure.children.empty()) return 0;
    const ctf::Node& first = structure.children.front();
    const ctf::Node& last = structure.children.back();
    for (const ctf::Node& member : structure.children) {
        if (member.storage != ctf::Node::Storage::placed || member.slot != first.slot ||
            member.kind > ctf::Kind::blob || member.type->alignment < 8)
            return std::nullopt;
    }
    return (last.offset - first.offset) / 8 + (last.type->bits + 7) / 8 + last.type->length;
}

/// A word can be read after the end of each.
[[gnu::always_inline]] inline bool has_same_bytes(std::string_view bytes, const char* others) {
    for (size_t at = 0; at < bytes.size(); at += 8) {
        const uint64_t differences =
            io::load_little_endian(bytes.data() + at) ^ io::load_little_endian(others + at);
        if (differences != 0)
            return at + static_cast<size_t>(std::countr_zero(differences)) / 8 >= bytes.size();
    }
    return true;
}

/// Makes a cell of CSV of the JSON array or object from `start` on. JSON has escaped all but the quotes.
void quote_as_cell(io::ByteBuffer& output, size_t start) {
    const std::string_view json = output.view().substr(start);
    const auto quotes = static_cast<size_t>(std::count(json.begin(), json.end(), '"'));
    if (quotes == 0 && json.find(',') == std::string_view::npos) return;
    const char* from = output.reserve(quotes + 2);
    char* to = output.data() + output.size() + quotes + 2;
    output.commit(to);
    *--to = '"';
    for (const char* const first = output.data() + start; from != first;) {
        *--to = *--from;
        if (*from == '"') *--to = '"';
    }
    *--to = '"';
}

}  // namespace

void Plan::add(std::string_view text) {
    Step& step = steps_.back();
    step.text += text;
    step.size = step.text.size();
    step.text.copy(step.head, short_text);
    bound_ += text.size();
}

void Plan::add(Action action, const ctf::Node* node, std::vector<Plan> parts) {
    Step& step = steps_.back();
    step.action = action;
    step.is_in_packet = is_in_packet_;
    step.node = node;
    step.parts = std::move(parts);
    steps_.emplace_back();
    bound_ += io::longest_number;
}

void Plan::add_variable(const ctf::EventLayout& layout, const std::string& text) {
    steps_.back().variable = &text;
    add(Action::variable, &layout.payload);
}

void Plan::add_contexts(const ctf::EventLayout& layout, Plan part) {
    const ctf::Node& context = layout.common_context;
    if (const std::optional<size_t> size = fixed_bytes(context)) {
        memory_ = {.first = context.children.empty() ? nullptr : context.children.data(), .size = *size};
        return add(Action::remembered, &context, {std::move(part)});
    }
    for (Step& step : part.steps_) {
        add(step.text);
        set_in_packet(step.is_in_packet);
        if (step.action != Action::none) add(step.action, step.node, std::move(step.parts));
    }
}

void Plan::memorize(const Step& step, const ctf::Event& event, std::string_view context,
                    std::string& scratch) const {
    thread_local io::ByteBuffer text;
    text.truncate(0);
    step.parts[0].print(event, text, scratch);
    memory_.file = event.file;
    memory_.packet_offset = event.packet_offset;
    memory_.context.assign(context).append(io::ByteBuffer::slack, '\0');
    memory_.text.assign(text.view()).append(io::ByteBuffer::slack, '\0');
}

[[gnu::always_inline]] inline std::string_view Plan::recall(const Step& step, const ctf::Event& event,
                                                            std::string& scratch) const {
    const std::string_view context(
        memory_.first == nullptr
            ? ""
            : reinterpret_cast<const char*>(event.origin + event.field(*memory_.first).position() / 8),
        memory_.size);
    if (event.file != memory_.file || event.packet_offset != memory_.packet_offset ||
        !has_same_bytes(context, memory_.context.data())) [[unlikely]]
        memorize(step, event, context, scratch);
    return {memory_.text.data(), memory_.text.size() - io::ByteBuffer::slack};
}

[[gnu::always_inline]] inline void Plan::run(const ctf::Event& event, const ctf::Field& within,
                                             const ctf::Field& packet, io::ByteBuffer& output,
                                             std::string& scratch) const {
    char* out = output.reserve(bound_);
    const auto with_capacity_for = [&](std::string_view text) __attribute__((always_inline)) {
        output.commit(out);
        out = output.reserve(bound_ + text.size() * io::string_growth);
        return text;
    };
    for (const Step* step = steps_.data();; ++step) {
        out = step->write_text(out);
        if (step->action == Action::none) break;
        if (step->action == Action::time) {
            out = io::write_signed(out, event.time);
            continue;
        }
        if (step->action == Action::remembered) {
            const std::string_view text = with_capacity_for(recall(*step, event, scratch));
            out = io::copy_padded(out, text);
            continue;
        }
        const ctf::Field field = (step->is_in_packet ? packet : within).member(*step->node);
        // Decimal integers are most of all fields, and tests predict better than a jump table.
        if (step->action == Action::unsigned_decimal) {
            out = io::write_decimal(out, field.bits());
            continue;
        }
        if (step->action == Action::signed_decimal) {
            out = io::write_signed(out, field.signed_value());
            continue;
        }
        switch (step->action) {
            case Action::in_base:
                out = io::write_in_base(out, field.integer(),
                                        field.kind() == ctf::Kind::integer ? field.type().base : 16,
                                        64U - step->node->spare_bits);
                break;
            case Action::boolean:
                out = field.bits() != 0 ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
                break;
            case Action::short_real: out = io::write_short_real(out, field.real()); break;
            case Action::json_real:
                out = io::write_json_real(out, field.real(), field.type().bits == 32);
                break;
            case Action::c_string:
            case Action::terminal_string:
            case Action::json_string:
            case Action::csv_string: {
                const std::string_view text = with_capacity_for(field.text(scratch));
                out = step->action == Action::json_string ? io::write_json_string(out, text)
                      : step->action == Action::csv_string
                          ? io::write_csv_string(out, text)
                          : io::write_c_string(out, text, step->action == Action::terminal_string);
                break;
            }
            case Action::spaced_bytes:
            case Action::packed_bytes: {
                const std::string_view bytes = with_capacity_for(field.bytes());
                out = io::write_bytes(out, bytes, step->action == Action::spaced_bytes ? ' ' : '\0');
                break;
            }
            default:
                output.commit(out);
                run_compound(*step, event, (step->is_in_packet ? packet : within).member(*step->node), output,
                             scratch);
                out = output.reserve(bound_);
                break;
        }
    }
    output.commit(out);
}

void Plan::run_compound(const Step& step, const ctf::Event& event, const ctf::Field& field,
                        io::ByteBuffer& output, std::string& scratch) {
    const auto run_part = [&](size_t part, const ctf::Field& within) __attribute__((noinline)) {
        step.parts[part].run(event, within, event.packet_field(*step.node), output, scratch);
    };
    const auto put_part = [&](size_t part) {
        const Step& literal = step.parts[part].steps_[0];
        output.commit(literal.write_text(output.reserve(literal.size)));
    };
    if (step.action == Action::labels) {
        const auto& mappings = field.type().mappings;
        const uint64_t value = field.integer();
        bool has_label = false;
        for (size_t number = 0; number < mappings.size(); ++number) {
            if (!ctf::applies(mappings[number], field.kind(), value)) continue;
            put_part(mappings.size() + (std::exchange(has_label, true) ? between_labels : before_labels));
            put_part(number);
        }
        put_part(mappings.size() + (has_label ? after_labels : no_labels));
    } else if (step.action == Action::choice) {
        const ctf::Field chosen = field.chosen();
        run_part(
            chosen ? static_cast<size_t>(&chosen.node() - step.node->children.data()) : step.parts.size() - 1,
            field);
    } else if (step.action == Action::variable) {
        output.append(*step.variable);
    } else if (step.action == Action::csv_cell) {
        const size_t start = output.size();
        run_part(0, field);
        quote_as_cell(output, start);
    } else {
        for (uint64_t index = 0, size = field.size(); index < size; ++index) {
            put_part(index == 0 ? before_first : between_elements);
            if (step.action == Action::numbered_array)
                output.commit(io::write_decimal(output.reserve(io::longest_number), index));
            run_part(element, field.element(index));
        }
    }
}

void Plan::print(const ctf::Event& event, io::ByteBuffer& output, std::string& scratch) const {
    run(event, event.field(event.layout->payload), event.packet_field(event.layout->payload), output,
        scratch);
}

void LinePrinter::consume(const ctf::Event& event, io::ByteBuffer& output) {
    plans_.get(*event.layout, [&] { return format_.plan(event.file->trace->layout->type, *event.layout); })
        .print(event, output, scratch_);
}

}  // namespace furrow::view
