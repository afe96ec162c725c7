#include "ctf/reader/layout.hpp"

#include <algorithm>
#include <atomic>

#include "ctf/metadata/dependencies.hpp"
#include "ctf/reader/routine_compiler.hpp"

namespace furrow::ctf {
namespace {

uint64_t mask_of(unsigned bits) { return bits == 0 || bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1; }

/// The last field within `type` that has the role.
const FieldClass* find_role(const FieldClass& type, Role role) {
    const FieldClass* found = type.has_role(role) ? &type : nullptr;
    for (const Member& member : type.members) {
        if (const FieldClass* inner = find_role(member.type, role)) found = inner;
    }
    return found;
}

uint64_t mask_of(const std::optional<FieldClass>& scope, Role role) {
    const FieldClass* field = scope ? find_role(*scope, role) : nullptr;
    return field == nullptr ? UINT64_MAX : mask_of(field->bits);
}

bool has_short_timestamp(const FieldClass& type) {
    return (type.has_role(Role::timestamp) && type.bits != 64) ||
           std::any_of(type.members.begin(), type.members.end(),
                       [](const Member& member) { return has_short_timestamp(member.type); });
}

bool packets_stand_alone(const StreamClass& stream) {
    if (holds_role(stream.packet_context, Role::timestamp))
        return !has_short_timestamp(*stream.packet_context);
    return stream.clock.empty() ||
           (holds_role(stream.event_header, Role::timestamp) && !has_short_timestamp(*stream.event_header));
}

class LayoutCompiler {
public:
    LayoutCompiler(TraceLayout& layout, int64_t shift)
        : layout_(layout), trace_(layout.type), shift_(shift) {}

    void compile() {
        // A field must know its readers, which come later, before it is compiled.
        wire(roots_of(trace_), Scope::packet_header, Scope::packet_header);
        for (const StreamClass& stream : trace_.streams) {
            wire(roots_of(trace_, &stream), Scope::packet_context, Scope::common_context);
            for (const EventClass& event : stream.events) {
                own_registers_ = 0;
                wire(roots_of(trace_, &stream, &event), Scope::specific_context, Scope::payload);
            }
        }
        wiring_.mixes_byte_orders = has_bit_fields_[0] && has_bit_fields_[1];

        layout_.header_routine = compile_routine({{trace_.packet_header, layout_.packet_header}}, wiring_);
        if (const FieldClass* magic =
                trace_.packet_header ? find_role(*trace_.packet_header, Role::magic) : nullptr) {
            layout_.magic = magic->byte_order == ByteOrder::little ? "\xC1\x1F\xFC\xC1" : "\xC1\xFC\x1F\xC1";
        }
        for (const StreamClass& stream : trace_.streams) compile_stream(stream, layout_.streams[stream.id]);
    }

private:
    void note_bit_fields(const FieldClass& type) {
        if (is_bit_field(type)) has_bit_fields_[size_t(type.byte_order)] = true;
        for (const Member& member : type.members) note_bit_fields(member.type);
    }

    void wire(const Roots& roots, Scope first, Scope last) {
        for (auto scope = size_t(first); scope <= size_t(last); ++scope) {
            if (roots[scope] != nullptr) note_bit_fields(*roots[scope]);
            for (const Dependency& dependency : find_dependencies(roots, Scope(scope))) {
                const auto [entry, is_new] = registers_.try_emplace(dependency.sources);
                if (is_new) {
                    // Event classes take turns with the odd registers, which keeps the total small.
                    const bool is_own = dependency.source_scope >= Scope::specific_context;
                    entry->second = static_cast<uint32_t>(
                        role_count + (is_own ? 2 * own_registers_++ + 1 : 2 * shared_registers_++));
                    layout_.register_count = std::max<size_t>(layout_.register_count, entry->second + 1);
                    for (const FieldClass* source : dependency.sources)
                        wiring_.written_by[source].push_back(entry->second);
                }
                wiring_.read_by[dependency.dependent] = entry->second;
                if (dependency.sources[0]->kind == Kind::boolean)
                    wiring_.chosen_by_boolean.insert(dependency.dependent);
                if (dependency.source_scope == Scope::event_header && Scope(scope) != Scope::event_header)
                    header_is_read_later_ = true;
            }
        }
    }

    CompactHeader compact_header(const FieldClass& header) const {
        const auto is_plain = [](const FieldClass& type, Role role) {
            return type.roles == bit_of(role) && type.bits != 0 && !type.is_signed &&
                   type.byte_order == ByteOrder::little && !type.reversed_bits;
        };
        if (header_is_read_later_ || wiring_.mixes_byte_orders || header.members.size() != 2 ||
            alignment_of(header) != 8)
            return {};
        const FieldClass& id = header.members[0].type;
        const FieldClass& forms = header.members[1].type;
        if (!is_plain(id, Role::event_class_id) || forms.kind != Kind::variant ||
            !wiring_.written_by.contains(&id))
            return {};
        if (wiring_.written_by.at(&id) != std::vector{wiring_.read_by.at(&forms)}) return {};
        const Member& form = forms.members[0];
        if (form.selected_by.size() != 1 || form.selected_by[0].lower != 0) return {};
        if (form.type.kind != Kind::structure || form.type.members.size() != 1) return {};
        const FieldClass& timestamp = form.type.element();
        const unsigned alignment = alignment_of(form.type);
        const unsigned shift = (id.bits + alignment - 1) / alignment * alignment;
        if (!is_plain(timestamp, Role::timestamp) || alignment > 8 || shift + timestamp.bits > 64) return {};
        return {form.selected_by[0].upper + 1, mask_of(id.bits), mask_of(timestamp.bits), shift,
                shift + timestamp.bits};
    }

    void compile_stream(const StreamClass& type, StreamLayout& stream) {
        stream.type = &type;
        if (const ClockClass* clock = type.clock.empty() ? nullptr : trace_.find_clock(type.clock))
            stream.clock.emplace(*clock, shift_);
        stream.packets_stand_alone = packets_stand_alone(type);
        stream.discarded_mask = mask_of(type.packet_context, Role::discarded_events);
        stream.sequence_mask = mask_of(type.packet_context, Role::sequence_number);
        stream.end_timestamp_mask = mask_of(type.packet_context, Role::end_timestamp);
        stream.context_routine = compile_routine({{type.packet_context, stream.packet_context}}, wiring_);
        stream.header_routine = compile_routine({{type.event_header, stream.event_header}}, wiring_);
        if (type.event_header) stream.compact_header = compact_header(*type.event_header);

        static std::atomic<uint64_t> serials;
        stream.by_small_id.resize(2 * type.events.size() + 32);
        for (const EventClass& event_type : type.events) {
            EventLayout& event = stream.events.emplace_back();
            event.type = &event_type;
            event.stream = &stream;
            event.number = event_count_++;
            // Relaxed: the value only has to be unique.
            event.serial = serials.fetch_add(1, std::memory_order_relaxed) + 1;
            event.routine = compile_routine({{type.common_context, event.common_context},
                                             {event_type.specific_context, event.specific_context},
                                             {event_type.payload, event.payload}},
                                            wiring_);
            (event_type.id < stream.by_small_id.size() ? stream.by_small_id[event_type.id]
                                                       : stream.by_large_id[event_type.id]) = &event;
        }
    }

    TraceLayout& layout_;
    const TraceClass& trace_;
    int64_t shift_;
    Wiring wiring_;
    std::map<std::vector<const FieldClass*>, uint32_t> registers_;
    size_t shared_registers_ = 0;
    size_t own_registers_ = 0;
    size_t event_count_ = 0;
    /// By byte order.
    std::array<bool, 2> has_bit_fields_{};
    bool header_is_read_later_ = false;
};

}  // namespace

Clock::Clock(const ClockClass& type, int64_t shift) : frequency_(type.frequency) {
    const __int128_t seconds = __int128_t{type.offset_seconds} + type.offset_cycles / frequency_;
    const uint64_t cycles = type.offset_cycles % frequency_;
    const __int128_t zero =
        seconds * per_second + (frequency_ == per_second ? cycles : scale(cycles)) + shift;
    zero_ = static_cast<int64_t>(std::clamp<__int128_t>(zero, INT64_MIN + 1, INT64_MAX));
}

uint64_t Clock::scale(uint64_t cycles) const {
    const double nanoseconds = 1e9 * static_cast<double>(cycles) / static_cast<double>(frequency_);
    return nanoseconds >= 0x1p64 ? UINT64_MAX : static_cast<uint64_t>(nanoseconds);
}

std::unique_ptr<TraceLayout> compile_layout(TraceClass trace, int64_t shift) {
    auto layout = std::make_unique<TraceLayout>();
    layout->type = std::move(trace);
    LayoutCompiler(*layout, shift).compile();
    return layout;
}

}  // namespace furrow::ctf
