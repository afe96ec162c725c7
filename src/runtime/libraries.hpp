#pragma once

#include "runtime/own_events.hpp"

namespace furrow::runtime {

/// Writes `lttng_ust_lib:*`, from the differences between one look at the process and the next. Under the
/// runtime's lock.
class Libraries {
public:
    /// The first look after a session has come to want the events writes none, and nor does a silent one.
    void update(const OwnEvents& events, const void* caller, bool is_silent = false) noexcept;

private:
    struct Library {
        uint64_t base;
        uint64_t inode;

        bool operator<(const Library& other) const noexcept {
            return std::pair(base, inode) < std::pair(other.base, other.inode);
        }
    };

    /// In order; empty while no session wants the events.
    Vector<Library> known_;
};

}  // namespace furrow::runtime
