#pragma once

#include <memory>

#include "analysis/model/observer.hpp"

namespace furrow::analysis {

/// The fields of one event as text, which outlasts the event. See field_text.hpp.
struct FieldTexts {
    /// Null if there was no event.
    const ctf::EventLayout* layout = nullptr;
    /// Each is followed by a zero byte.
    std::string values = {};

    bool operator==(const FieldTexts&) const = default;
};

/// What tells one range, event, wait or hold from the others of its name.
struct Particulars {
    /// Of an event, or of the one that began a range.
    FieldTexts fields = {};
    /// Of the event that ended a range.
    FieldTexts end_fields = {};
    /// The thread that ended a range, if that is not the one that began it; or the holder of an awaited lock.
    const Thread* other_thread = nullptr;
    /// The call that locks, in the slice's own thread and in `other_thread`.
    LocationId site = no_location;
    LocationId other_site = no_location;
    /// Of a wait: for how much of it `other_thread` held the lock.
    uint64_t held_for = 0;
    /// The trace lacks its end.
    bool is_unfinished = false;
    /// A range of which the trace has only the end, which tells its duration.
    bool lacks_begin = false;
    /// A wait that ended without the lock.
    bool has_failed = false;

    bool operator==(const Particulars&) const = default;
    size_t memory_size() const { return sizeof *this + fields.values.size() + end_fields.values.size(); }
};

/// Slices whose particulars are equal may share them.
using SharedParticulars = std::shared_ptr<const Particulars>;

}  // namespace furrow::analysis
