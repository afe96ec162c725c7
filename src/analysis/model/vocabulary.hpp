#pragma once

#include <array>
#include <optional>

#include "ctf/reader/event.hpp"

// The one place that knows what tracers call their events and fields.
namespace furrow::analysis {

/// What an event means. The comments name the fields that a Binding gives, in order; those after a
/// semicolon may be missing.
enum class Role : uint8_t {
    other,
    function_entry,  ///< address; call site
    function_exit,   ///< ; address, call site
    allocation,      ///< size, pointer; stack id, stack, count, error number
    reallocation,    ///< size, pointer; stack id, stack, old pointer (which is never missing)
    release,         ///< pointer
    lock_request,    ///< mutex; (none), stack id, stack
    lock_result,     ///< mutex; status
    lock_attempt,    ///< mutex; status, stack id, stack
    unlock,          ///< mutex; status
    pair_begin,      ///< ; key
    pair_end,        ///< ; key
    range_push,      ///< message; level
    range_pop,       ///< ; level
    range_start,     ///< message, id
    range_stop,      ///< id
    counter,         ///< value
    // The rest describe a process.
    dump_start,
    dump_end,
    process_name,     ///< name
    dumped_module,    ///< base, size, path; has build id, is position-independent
    loaded_module,    ///< base, size, path; has build id
    build_id,         ///< base, bytes
    debug_link,       ///< base, name, checksum
    unloaded_module,  ///< base
};

inline bool describes_process(Role role) { return role >= Role::dump_start; }

/// Two events that begin and end a range.
struct EventPair {
    std::string name;
    std::string begin;
    std::string end;
    /// A field that has the same value in both, which may then be in different threads of a process.
    /// Without one, an end closes the latest begin of its thread.
    std::string key = {};
};

/// A field of an event class, or none. The usual integer is read without a look at its node.
class FieldReader {
public:
    FieldReader(const ctf::Node* node = nullptr) : node_(node) {
        if (node == nullptr || node->kind != ctf::Kind::integer || !node->is_plain ||
            node->type->alignment < 8)
            return;
        mask_ = UINT64_MAX >> node->spare_bits;
        offset_ = node->offset;
        slot_ = node->slot;
    }

    operator const ctf::Node*() const { return node_; }

    /// An integer's bits, or `otherwise` if there is no such field.
    [[gnu::always_inline]] uint64_t read(const ctf::Event& event, uint64_t otherwise = 0) const {
        if (mask_ != 0) [[likely]]
            return io::load_little_endian(
                       reinterpret_cast<const char*>(event.origin + (event.frame[slot_] + offset_) / 8)) &
                   mask_;
        return node_ != nullptr ? read_slowly(event) : otherwise;
    }

private:
    uint64_t read_slowly(const ctf::Event& event) const;

    uint64_t mask_ = 0;
    /// As in the node.
    uint64_t offset_ = 0;
    uint64_t slot_ = 0;
    const ctf::Node* node_;
};

/// How to read the events of one class.
struct Binding {
    Role role = Role::other;
    std::array<FieldReader, 6> fields = {};
    /// An index of Vocabulary::pairs().
    uint32_t pair = 0;
    // Contexts; null where there is none.
    FieldReader pid = {};
    FieldReader pid_namespace = {};
    FieldReader tid = {};
    FieldReader thread_name = {};
    FieldReader instruction = {};
};

/// It knows no pairs, which take a look at the other classes: see Vocabulary.
Binding bind_event(const ctf::EventLayout& layout);

/// A number of any kind.
double read_quantity(const ctf::Field& field);

class Vocabulary {
public:
    /// Throws a UsageError if one of `named_pairs` names an event or a field that `classes` lack.
    Vocabulary(const std::vector<const ctf::EventLayout*>& classes,
               const std::vector<EventPair>& named_pairs);

    /// `layout` is one of the classes.
    const Binding& operator[](const ctf::EventLayout& layout) const { return bindings_[layout.number]; }
    /// Whether the metadata has such a class. There may be no event of it.
    bool has(Role role) const { return (roles_ >> unsigned(role) & 1U) != 0; }
    const std::vector<EventPair>& pairs() const { return pairs_; }

private:
    std::vector<Binding> bindings_;
    std::vector<EventPair> pairs_;
    uint64_t roles_ = 0;
};

}  // namespace furrow::analysis
