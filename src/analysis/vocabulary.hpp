#pragma once

#include <array>
#include <optional>

#include "ctf/event.hpp"

// The one place that knows what tracers call their events and fields.
namespace furrow::analysis {

/// What an event means. The comments name the fields that a Reading gives, in order; those after a
/// semicolon may be missing.
enum class Meaning : uint8_t {
    other,
    function_entry,  ///< address; call site
    function_exit,   ///< ; address, call site
    allocation,      ///< size, pointer; stack id, stack, count, error number
    reallocation,    ///< size, pointer; stack id, stack, old pointer (which is never missing)
    release,         ///< pointer
    lock_request,    ///< mutex
    lock_result,     ///< mutex; status
    lock_attempt,    ///< mutex; status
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

inline bool describes_process(Meaning meaning) { return meaning >= Meaning::dump_start; }

/// Two events that begin and end a range.
struct EventPair {
    std::string name;
    std::string begin;
    std::string end;
    /// A field that has the same value in both, which may then be in different threads of a process.
    /// Without one, an end closes the latest begin of its thread.
    std::string key = {};
};

/// How to read the events of one class.
struct Reading {
    Meaning meaning = Meaning::other;
    std::array<const ctf::Node*, 6> fields = {};
    /// An index of Vocabulary::pairs().
    uint32_t pair = 0;
    // Contexts; null where there is none.
    const ctf::Node* pid = nullptr;
    const ctf::Node* pid_namespace = nullptr;
    const ctf::Node* tid = nullptr;
    const ctf::Node* thread_name = nullptr;
    const ctf::Node* instruction = nullptr;
};

/// The bits of an integer field, or `otherwise` if there is no such field.
[[gnu::always_inline]] inline uint64_t read_number(const ctf::Event& event, const ctf::Node* node,
                                                   uint64_t otherwise = 0) {
    return node != nullptr ? event.field(*node).bits() : otherwise;
}

/// A number of any kind.
double read_quantity(const ctf::Field& field);

class Vocabulary {
public:
    /// Throws a UsageError if one of `named_pairs` names an event or a field that `classes` lack.
    Vocabulary(const std::vector<const ctf::EventLayout*>& classes,
               const std::vector<EventPair>& named_pairs);

    /// `layout` is one of the classes.
    const Reading& operator[](const ctf::EventLayout& layout) const { return readings_[layout.number]; }
    /// Whether the metadata has such a class. There may be no event of it.
    bool has(Meaning meaning) const { return (meanings_ >> unsigned(meaning) & 1U) != 0; }
    const std::vector<EventPair>& pairs() const { return pairs_; }

private:
    std::vector<Reading> readings_;
    std::vector<EventPair> pairs_;
    uint64_t meanings_ = 0;
};

}  // namespace furrow::analysis
