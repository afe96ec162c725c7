#include "ctf/reader/routine_compiler.hpp"

#include <algorithm>
#include <utility>

namespace furrow::ctf {
namespace {

using Code = Operation::Code;
using Storage = Node::Storage;

// Sizes stop growing here, beyond any file, so that sums of them cannot wrap around.
constexpr uint64_t huge = uint64_t{1} << 61;

uint64_t add(uint64_t left, uint64_t right) { return std::min(left + right, huge); }
uint64_t multiply(uint64_t left, uint64_t right) {
    return right != 0 && left > huge / right ? huge : left * right;
}
uint64_t align_up(uint64_t bits, uint64_t alignment) { return (bits + alignment - 1) & ~(alignment - 1); }

uint64_t least_bits(const FieldClass& type) {
    if (is_number(type.kind)) return type.bits == 0 ? 8 : type.bits;
    if (type.extent == Extent::dynamic || type.kind == Kind::optional) return 0;
    if (type.kind == Kind::array) return multiply(type.length, least_bits(type.element()));
    if (type.kind == Kind::string || type.kind == Kind::blob)
        return type.extent == Extent::fixed ? multiply(type.length, 8) : 8;
    uint64_t bits = type.kind == Kind::variant ? huge : 0;
    for (const Member& member : type.members) {
        bits = type.kind == Kind::variant ? std::min(bits, least_bits(member.type))
                                          : add(bits, least_bits(member.type));
    }
    return bits;
}

class RoutineCompiler {
public:
    explicit RoutineCompiler(const Wiring& wiring) : wiring_(wiring) {}

    Routine compile(std::initializer_list<ScopeToCompile> scopes) && {
        for (const auto& [type, node] : scopes) {
            if (type) field(*type, node);
        }
        emit({.code = Code::end});
        routine_.legs = legs();
        routine_.frame_size = frame_size_;
        return std::move(routine_);
    }

private:
    std::vector<Leg> legs() {
        std::vector<Leg> legs;
        uint64_t bits = 0;
        for (const Operation& each : routine_.operations) {
            if (each.code == Code::run) {
                legs.push_back({each.mask, each.size, each.slot});
                // The legs' sizes are added up before any is checked.
                if ((bits = add(bits, add(each.size, each.mask))) == huge) return {};
            } else if (each.code == Code::string && each.mask == 7) {
                if (legs.empty() || legs.back().string_slot != Leg::no_string || legs.back().mask < 7 ||
                    legs.back().size % 8 != 0)
                    legs.push_back({.mask = 7, .run_slot = each.slot});
                legs.back().string_slot = each.slot;
            } else if (each.code != Code::end) {
                return {};
            }
        }
        if (legs.empty()) legs.push_back({.run_slot = allocate(1)});
        legs.back().is_last = true;
        return legs;
    }

    /// Whether the size is fixed, and decoding has nothing to do but pass over it.
    bool is_regular(const FieldClass& type) const {
        if (is_number(type.kind)) {
            return type.bits != 0 && type.roles == 0 && !wiring_.written_by.contains(&type) &&
                   !(wiring_.mixes_byte_orders && is_bit_field(type));
        }
        if (type.kind == Kind::structure) {
            return std::all_of(type.members.begin(), type.members.end(),
                               [&](const Member& member) { return is_regular(member.type); });
        }
        return type.extent == Extent::fixed && type.length % unit_bytes(type.encoding) == 0 &&
               (type.kind != Kind::array || has_regular_elements(type));
    }

    bool has_regular_elements(const FieldClass& array) const {
        return is_regular(array.element()) && least_bits(array.element()) > 0;
    }

    static void describe(const FieldClass& type, Node& node) {
        node.type = &type;
        node.kind = type.kind;
        node.children.resize(type.members.size());
        for (size_t member = 0; member < type.members.size(); ++member)
            node.children[member].name = type.members[member].name;
        if (!is_number(type.kind) || type.bits == 0) return;
        node.spare_bits = static_cast<uint8_t>(64 - type.bits);
        node.is_plain = type.byte_order == ByteOrder::little && !type.reversed_bits &&
                        (type.bits <= 57 || type.alignment >= 8);
    }

    /// Lays a regular field out at `offset`, which is aligned for it, and returns its end.
    static uint64_t place(const FieldClass& type, Node& node, uint32_t slot, uint64_t offset) {
        describe(type, node);
        node.slot = slot;
        node.offset = offset;
        if (is_number(type.kind)) return add(offset, type.bits);
        if (type.kind == Kind::array) {
            const uint64_t size =
                place(type.element(), node.children[0], slot, offset) - std::min(offset, huge);
            node.stride = align_up(size, alignment_of(type.element()));
            return type.length == 0 ? offset : add(add(offset, size), multiply(type.length - 1, node.stride));
        }
        if (type.kind != Kind::structure) return add(offset, multiply(type.length, 8));
        for (size_t member = 0; member < type.members.size(); ++member) {
            const FieldClass& inner = type.members[member].type;
            offset = place(inner, node.children[member], slot, align_up(offset, alignment_of(inner)));
        }
        return offset;
    }

    uint32_t here() const { return static_cast<uint32_t>(routine_.operations.size()); }

    /// Ends the open run, as the position after `operation` is not known beforehand.
    uint32_t emit(const Operation& operation) {
        run_.reset();
        routine_.operations.push_back(operation);
        return here() - 1;
    }

    uint32_t allocate(uint32_t cells) { return (frame_size_ += cells) - cells; }

    /// The open run, padded to `alignment`; a new one if the padding is not known beforehand.
    Operation& run_aligned_to(uint64_t alignment) {
        if (!run_ ||
            (routine_.operations[*run_].size > 0 && alignment - 1 > routine_.operations[*run_].mask)) {
            run_ = emit({.code = Code::run, .slot = allocate(1)});
        }
        Operation& run = routine_.operations[*run_];
        run.mask = std::max(run.mask, alignment - 1);
        run.size = align_up(run.size, alignment);
        return run;
    }

    void add_to_run(const FieldClass& type, Node& node) {
        Operation& run = run_aligned_to(alignment_of(type));
        run.size = place(type, node, run.slot, run.size);
    }

    /// An operation that fills the node's own cells.
    Operation measure(Code code, const FieldClass& type, Node& node, Storage storage) {
        describe(type, node);
        node.storage = storage;
        node.slot = allocate(2);
        const auto source = wiring_.read_by.find(&type);
        return {.code = code,
                .slot = node.slot,
                .source = source == wiring_.read_by.end() ? 0 : source->second,
                .mask = alignment_of(type) - uint64_t{1},
                .node = &node};
    }

    void field(const FieldClass& type, Node& node) {
        if (is_number(type.kind)) return number(type, node);
        if (type.kind == Kind::structure) return structure(type, node);
        if (is_regular(type)) return add_to_run(type, node);
        if (type.kind == Kind::array) return array(type, node);
        if (type.kind == Kind::variant || type.kind == Kind::optional) return selection(type, node);
        const Code code = type.extent != Extent::terminated ? Code::sequence
                          : type.encoding == Encoding::utf8 ? Code::string
                                                            : Code::wide_string;
        Operation operation = measure(code, type, node, Storage::measured);
        operation.size = code == Code::sequence ? 8 : 8 * unit_bytes(type.encoding);
        operation.operand = 8;
        emit(operation);
    }

    void number(const FieldClass& type, Node& node) {
        if (type.bits == 0) {
            emit(measure(Code::variable, type, node, Storage::resolved));
        } else {
            add_to_run(type, node);
        }
        // These leave the position alone, so the run stays open.
        auto& operations = routine_.operations;
        if (wiring_.mixes_byte_orders && is_bit_field(type))
            operations.push_back({.code = Code::check_order, .node = &node});
        for (uint32_t role = 0; role < role_count; ++role) {
            if (!type.has_role(Role(role))) continue;
            const Code code = Role(role) == Role::timestamp ? Code::clock : Code::store;
            operations.push_back(
                {.code = code, .source = role, .operand = bit_of(Role(role)), .node = &node});
        }
        const auto targets = wiring_.written_by.find(&type);
        node.is_internal = type.roles != 0 && targets == wiring_.written_by.end();
        if (targets == wiring_.written_by.end()) return;
        for (const uint32_t target : targets->second)
            operations.push_back({.code = Code::store, .source = target, .node = &node});
    }

    void structure(const FieldClass& type, Node& node) {
        describe(type, node);
        if (const uint64_t alignment = alignment_of(type); alignment > 1) run_aligned_to(alignment);
        for (size_t member = 0; member < type.members.size(); ++member)
            field(type.members[member].type, node.children[member]);
        inherit_internal(node);
    }

    static void inherit_internal(Node& node) {
        node.is_internal =
            !node.children.empty() && std::all_of(node.children.begin(), node.children.end(),
                                                  [](const Node& child) { return child.is_internal; });
    }

    void array(const FieldClass& type, Node& node) {
        if (has_regular_elements(type)) {
            Operation operation = measure(Code::sequence, type, node, Storage::measured);
            operation.size = place(type.element(), node.children[0], node.slot, 0);
            operation.operand = node.stride = align_up(operation.size, alignment_of(type.element()));
            emit(operation);
            return;
        }
        Operation operation = measure(Code::repeat, type, node, Storage::framed);
        operation.size = least_bits(type.element());
        const uint32_t start = emit(operation);
        const uint32_t outer_frame_size = std::exchange(frame_size_, 0);
        field(type.element(), node.children[0]);
        emit({.code = Code::end});
        node.stride = std::max(std::exchange(frame_size_, outer_frame_size), 1U);
        routine_.operations[start].next = here();
        inherit_internal(node);
    }

    void selection(const FieldClass& type, Node& node) {
        const uint32_t start = emit(measure(Code::select, type, node, Storage::resolved));
        // Only one option is there, so all share the same cells.
        const uint32_t first_cell = frame_size_;
        uint32_t largest = frame_size_;
        std::vector<Choice> choices;
        std::vector<uint32_t> jumps;
        for (uint32_t option = 0; option < type.members.size(); ++option) {
            const Member& member = type.members[option];
            const bool is_boolean = wiring_.chosen_by_boolean.contains(&type);
            for (const Range& range : is_boolean ? std::vector<Range>{{1, UINT64_MAX}} : member.selected_by)
                choices.push_back({range, option, here()});
            frame_size_ = first_cell;
            field(member.type, node.children[option]);
            largest = std::max(largest, frame_size_);
            jumps.push_back(emit({.code = Code::jump}));
        }
        frame_size_ = largest;
        for (const uint32_t jump : jumps) routine_.operations[jump].next = here();
        Operation& select = routine_.operations[start];
        select.next = here();
        select.operand = routine_.choices.size();
        select.size = choices.size();
        routine_.choices.insert(routine_.choices.end(), choices.begin(), choices.end());
        inherit_internal(node);
    }

    const Wiring& wiring_;
    Routine routine_;
    uint32_t frame_size_ = 0;
    /// The run that further fixed-size fields can join.
    std::optional<uint32_t> run_;
};

}  // namespace

Routine compile_routine(std::initializer_list<ScopeToCompile> scopes, const Wiring& wiring) {
    return RoutineCompiler(wiring).compile(scopes);
}

}  // namespace furrow::ctf
