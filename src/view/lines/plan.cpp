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

[[gnu::always_inline]] inline std::string_view context_of(const ctf::Event& event, const ctf::Node* first,
                                                          size_t size) {
    return {first == nullptr
                ? ""
                : reinterpret_cast<const char*>(event.origin + event.field(*first).position() / 8),
            size};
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

Plan::Quick Plan::quick_form_of(Action action, const ctf::Node* node) {
    if (action == Action::remembered) return Quick::remembered;
    if (action == Action::c_string || action == Action::terminal_string || action == Action::json_string)
        return node->kind == ctf::Kind::string && node->type->extent == ctf::Extent::terminated &&
                       node->type->encoding == ctf::Encoding::utf8 && node->type->alignment >= 8
                   ? Quick::string
                   : Quick::other;
    if (node == nullptr || !node->is_plain || node->type->alignment < 8) return Quick::other;
    if (action == Action::unsigned_decimal) return Quick::unsigned_decimal;
    if (action == Action::signed_decimal) return Quick::signed_decimal;
    return action == Action::short_real && node->spare_bits == 0 ? Quick::short_real : Quick::other;
}

void Plan::add(Action action, const ctf::Node* node, std::vector<Plan> parts) {
    Step& step = steps_.back();
    step.quick = is_in_packet_ && action != Action::remembered ? Quick::other : quick_form_of(action, node);
    if (step.quick < Quick::remembered) {
        step.spare_bits = node->spare_bits;
        step.slot = node->slot;
        step.offset = node->offset / 8;
    }
    step.action = action;
    step.is_in_packet = is_in_packet_;
    step.node = node;
    step.parts = std::move(parts);
    steps_.emplace_back();
    static_assert(io::longest_plain_string + 2 <= io::longest_number);
    bound_ += action == Action::remembered ? usual_memory : io::longest_number;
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

[[gnu::always_inline]] inline bool Plan::remembers(const ctf::Event& event) const {
    return event.file == memory_.file && event.packet_offset == memory_.packet_offset &&
           has_same_bytes(context_of(event, memory_.first, memory_.size), memory_.context.data());
}

void Plan::memorize(const Step& step, const ctf::Event& event) const {
    thread_local io::ByteBuffer text;
    text.truncate(0);
    step.parts[0].print(event, text);
    memory_.file = event.file;
    memory_.packet_offset = event.packet_offset;
    memory_.context.assign(context_of(event, memory_.first, memory_.size))
        .append(io::ByteBuffer::slack, '\0');
    memory_.text.assign(text.view()).append(io::ByteBuffer::slack, '\0');
    memory_.text_size = text.size();
}

/// Writes the value of any step. The result, like `out`, leaves room for the rest of the plan's `bound_`.
[[gnu::noinline]] char* Plan::run_step(const Step& step, const ctf::Event& event, const ctf::Field& field,
                                       io::ByteBuffer& output, char* out) const {
    const auto with_capacity_for = [&](std::string_view text) {
        output.commit(out);
        out = output.reserve(bound_ + text.size() * io::string_growth);
        return text;
    };
    switch (step.action) {
        case Action::time: return io::write_signed(out, event.time);
        case Action::unsigned_decimal: return io::write_decimal(out, field.bits());
        case Action::signed_decimal: return io::write_signed(out, field.signed_value());
        case Action::in_base:
            return io::write_in_base(out, field.integer(),
                                     field.kind() == ctf::Kind::integer ? field.type().base : 16,
                                     64U - step.node->spare_bits);
        case Action::boolean:
            return field.bits() != 0 ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
        case Action::short_real: return io::write_short_real(out, field.real());
        case Action::json_real: return io::write_json_real(out, field.real(), field.type().bits == 32);
        case Action::c_string:
        case Action::terminal_string:
        case Action::json_string:
        case Action::csv_string: {
            std::string scratch;
            const std::string_view text = with_capacity_for(field.text(scratch));
            return step.action == Action::json_string ? io::write_json_string(out, text)
                   : step.action == Action::csv_string
                       ? io::write_csv_string(out, text)
                       : io::write_c_string(out, text, step.action == Action::terminal_string);
        }
        case Action::spaced_bytes:
        case Action::packed_bytes: {
            const std::string_view bytes = with_capacity_for(field.bytes());
            return io::write_bytes(out, bytes, step.action == Action::spaced_bytes ? ' ' : '\0');
        }
        case Action::remembered: {
            if (!remembers(event)) memorize(step, event);
            const std::string_view text = with_capacity_for({memory_.text.data(), memory_.text_size});
            return io::copy_padded(out, text);
        }
        default:
            output.commit(out);
            run_compound(step, event, field, output);
            return output.reserve(bound_);
    }
}

/// The middle arguments are those of the field that the plan is run on. Tests predict better than a jump
/// table.
[[gnu::always_inline]] inline void Plan::run(const ctf::Event& event, const uint64_t* frame, uintptr_t origin,
                                             uint64_t shift, io::ByteBuffer& output) const {
    char* out = output.reserve(bound_);
    for (const Step* step = steps_.data();; ++step) {
        const Quick quick = step->quick;
        out = step->write_text(out);
        if (quick < Quick::remembered) {
            const uint64_t* cells = frame + step->slot;
            const auto* field = reinterpret_cast<const char*>(origin + (cells[0] + shift) / 8 + step->offset);
            if (quick < Quick::string) {
                const uint64_t raised = io::load_little_endian(field) << step->spare_bits;
                out = quick == Quick::unsigned_decimal || static_cast<int64_t>(raised) >= 0
                          ? io::write_decimal(out, raised >> step->spare_bits)
                          : io::write_signed(out, static_cast<int64_t>(raised) >> step->spare_bits);
                continue;
            }
            char* const end =
                quick == Quick::string
                    ? io::try_plain_string(out, {field, cells[1]})
                    : io::write_short_real(out, std::bit_cast<double>(io::load_little_endian(field)));
            if (end != nullptr) [[likely]] {
                out = end;
                continue;
            }
        } else if (quick == Quick::none) {
            break;
        } else if (quick == Quick::remembered && memory_.text_size <= usual_memory && remembers(event)) {
            out = io::copy_padded(out, {memory_.text.data(), memory_.text_size});
            continue;
        }
        out = run_step(*step, event,
                       step->is_in_packet ? ctf::Field(step->node, event.packet_frame, event.packet_origin)
                                          : ctf::Field(step->node, frame, origin, shift),
                       output, out);
    }
    output.commit(out);
}

void Plan::run_compound(const Step& step, const ctf::Event& event, const ctf::Field& field,
                        io::ByteBuffer& output) {
    const auto run_part = [&](size_t part, const ctf::Field& within) __attribute__((noinline)) {
        const auto [node, frame, origin, shift] = within.parts();
        step.parts[part].run(event, frame, origin, shift, output);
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

void Plan::print(const ctf::Event& event, io::ByteBuffer& output) const {
    os::run_with_best_vectors(
        [](const Plan* plan, const ctf::Event* printed, io::ByteBuffer* to)
            __attribute__((always_inline)) { plan->run(*printed, printed->frame, printed->origin, 0, *to); },
        this, &event, &output);
}

[[gnu::noinline]] void LinePrinter::turn_to(const ctf::Event& event, io::ByteBuffer& output) {
    plan_ = &plans_.get(*event.layout,
                        [&] { return format_.plan(event.file->trace->layout->type, *event.layout); });
    serial_ = event.layout->serial;
    plan_->print(event, output);
}

void LinePrinter::consume(const ctf::Event& event, io::ByteBuffer& output) {
    event.layout->serial == serial_ ? plan_->print(event, output) : turn_to(event, output);
}

}  // namespace furrow::view
