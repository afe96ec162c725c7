#pragma once

#include "runtime/own_events.hpp"

namespace furrow::runtime {

/// Writes `lttng_ust_lib:*`, from the differences between one look at the process and the next. Under the
/// runtime's lock.
class Libraries {
public:
    /// Writes no events if `is_silent`, or on the first scan after a session has enabled them.
    void update(const OwnEvents& events, const void* caller, bool is_silent = false) noexcept;
    /// These two write what update() would, without its look at the whole process.
    void add(const OwnEvents& events, uint64_t base, const char* name, const void* caller,
             bool is_silent) noexcept;
    void remove(const OwnEvents& events, bool (*is_loaded)(const void* base), const void* caller,
                bool is_silent) noexcept;

private:
    struct Library {
        uint64_t base;
        /// Checksums, which tell it from another that comes to have the same base. The second is of the
        /// loader's name, and 0 until add() has been given that.
        uint64_t path;
        uint64_t name = 0;

        bool operator<(const Library& other) const noexcept {
            return std::pair(base, path) < std::pair(other.base, other.path);
        }
    };

    /// In order; empty while no session wants the events.
    Vector<Library> known_;
};

}  // namespace furrow::runtime
