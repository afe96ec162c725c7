#pragma once

#include <bitset>
#include <optional>

#include "ctf/reader/event.hpp"

// The one place that knows what tracers call their events and fields.
namespace furrow::analysis {

/// What an event is to the analyses. Each comment names the members of Binding that the role uses; those
/// after a semicolon may be missing.
enum class Role : uint8_t {
    other,
    function_entry,  ///< address; call_site, duration (see Binding::is_late_entry())
    function_exit,   ///< ; address, call_site
    call_arguments,
    call_result,
    call_running,     ///< address, call_site, duration (the age)
    call_cut_short,   ///< address
    stack_suspended,  ///< address
    stack_resumed,    ///< address
    allocation,       ///< size, address; stack_id, stack, count, status, interval
    reallocation,     ///< ; size, address, stack_id, stack, old_address
    release,          ///< address
    mapping,          ///< address, size, protection; stack_id, stack
    remapping,        ///< address, size, old_address, old_size; stack_id, stack
    unmapping,        ///< address, size
    protecting,       ///< address, size, protection
    break_moved,      ///< address, old_address; stack_id, stack
    lock_request,     ///< address; kind, stack_id, stack
    lock_result,      ///< address; kind, status
    lock_attempt,     ///< address; kind, status, stack_id, stack
    unlock,           ///< address; status
    early_unlock,     ///< address
    shared_lock,      ///< address, key
    pair_begin,       ///< ; key
    pair_end,         ///< ; key, duration
    range_push,       ///< name; level
    range_pop,        ///< ; level
    range_start,      ///< name, key
    range_stop,       ///< key
    counter,          ///< value
    scope_numbered,   ///< key, owner
    scope_ending,     ///< key, owner; count
    // The rest describe a process. Those up to resident_memory come between a thread's own events, and are
    // none of them. First those of --profile.
    thread_state,    ///< kind
    sample,          ///< duration, stack_id, stack
    blocked_call,    ///< kind, address, owner, stack_id, stack
    profile_loss,    ///< count
    profile_binary,  ///< key, size, is_position_independent, build_id, name
    jit_symbol,      ///< address, size, name
    profiled_name,   ///< name
    wait_target,     ///< name
    wait,            ///< kind, duration, address, owner, stack_id, stack
    wake,            ///< address, stack_id, stack
    usage,           ///< duration, count, value; stack_id, stack
    thread_name,     ///< Its tid and thread_name are those of the payload.
    collector_wait,  ///< duration
    leak_check_start,
    leak_finding,     ///< address, kind, owner
    leak_check_end,   ///< kind, count, value
    resident_memory,  ///< size, peak_size
    resumption,
    thread_end,
    process_end,
    child_end,  ///< owner
    exec,
    exec_failure,
    dump_start,
    dump_end,
    process_name,     ///< name
    dumped_module,    ///< address, size, name; has_build_id, is_position_independent
    loaded_module,    ///< address, size, name; has_build_id, is_position_independent
    build_id,         ///< address, build_id
    debug_link,       ///< address, name, checksum
    unloaded_module,  ///< address
};

inline bool describes_process(Role role) { return role >= Role::thread_state; }
inline bool is_of_profile(Role role) { return role >= Role::thread_state && role <= Role::usage; }
inline bool is_aside(Role role) { return role >= Role::thread_state && role <= Role::resident_memory; }

/// Two events that begin and end a range.
struct EventPair {
    std::string name;
    std::string begin;
    std::string end;
    /// A field that has the same value in both, which may then be in different threads or processes.
    /// Without one, an end closes the latest begin of its thread.
    std::string key = {};
};

/// Reads one field of an event class, which may lack it. It copies the position of a plain integer, so that
/// reading one touches no ctf::Node.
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
    /// Copies of the node's members.
    uint64_t offset_ = 0;
    uint64_t slot_ = 0;
    const ctf::Node* node_;
};

/// The role of an event class, and where its fields are. A field that the class lacks is null.
struct Binding {
    Role role = Role::other;
    /// Of a pair_begin or pair_end: an index of Vocabulary::pairs().
    uint32_t pair = 0;

    // Contexts.
    FieldReader pid = {};
    FieldReader pid_namespace = {};
    FieldReader tid = {};
    FieldReader thread_name = {};
    FieldReader instruction = {};

    // The payload.
    /// Of the function, the block, the mutex or the module.
    FieldReader address = {};
    FieldReader call_site = {};
    FieldReader size = {};
    /// calloc() multiplies the size by it.
    FieldReader count = {};
    FieldReader old_address = {};
    /// An error number, or zero.
    FieldReader status = {};
    FieldReader stack_id = {};
    /// Return addresses. The array is empty if an earlier event has defined the stack's id.
    FieldReader stack = {};
    FieldReader key = {};
    /// A range's message, a process's name or a file's path.
    FieldReader name = {};
    FieldReader level = {};
    FieldReader value = {};
    FieldReader has_build_id = {};
    FieldReader is_position_independent = {};
    FieldReader build_id = {};
    FieldReader checksum = {};
    FieldReader old_size = {};
    FieldReader peak_size = {};
    FieldReader protection = {};
    /// The mean number of bytes between two sampled allocations.
    FieldReader interval = {};
    /// A LockKind, or one of the numbers of shm/heap_values.hpp.
    FieldReader kind = {};
    /// The id of another thread or process, or the address of another block.
    FieldReader owner = {};
    /// In nanoseconds.
    FieldReader duration = {};

    /// Whether it was written only once its call had turned out long. `duration` is then the call's age.
    bool is_late_entry() const { return role == Role::function_entry && duration != nullptr; }
    /// Whether `event` holds the addresses of its stack, and not only its id.
    bool has_stack(const ctf::Event& event) const {
        return stack != nullptr && event.field(*stack).size() > 0;
    }
};

/// Binds one class by itself. It finds no pairs, since that takes the other classes too: see Vocabulary.
Binding bind_event(const ctf::EventLayout& layout);

/// Reads an integer, a boolean or a real as a double.
double read_quantity(const ctf::Field& field);

class Vocabulary {
public:
    /// Throws a UsageError if one of `named_pairs` names an event or a field that `classes` lack.
    Vocabulary(const std::vector<const ctf::EventLayout*>& classes,
               const std::vector<EventPair>& named_pairs);

    /// `layout` is one of the classes.
    const Binding& operator[](const ctf::EventLayout& layout) const { return bindings_[layout.number]; }
    /// Whether the metadata has such a class. There may be no event of it.
    bool has(Role role) const { return roles_[size_t(role)]; }
    const std::vector<EventPair>& pairs() const { return pairs_; }

private:
    std::vector<Binding> bindings_;
    std::vector<EventPair> pairs_;
    std::bitset<UINT8_MAX + 1> roles_;
};

}  // namespace furrow::analysis
