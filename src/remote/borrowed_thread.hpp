#pragma once

#include <array>

#include "remote/tracee.hpp"

namespace furrow::remote {

/// Has a stopped thread call functions, and then puts it back as it was.
///
/// Each function returns to a few instructions that restore the thread as from a signal handler. Normally it
/// is stopped just before that. If this process is killed, the thread thus finishes the call and goes on by
/// itself.
class BorrowedThread {
public:
    /// `errno_location` is the address of __errno_location().
    BorrowedThread(const Process& process, Tracee thread, uint64_t errno_location);
    BorrowedThread(const BorrowedThread&) = delete;
    ~BorrowedThread();

    /// Of the thread's errno, which is restored too.
    uint64_t errno_address() const { return errno_address_; }
    /// Copies it to the thread's stack, for the next call.
    uint64_t text(const std::string& text);
    /// Throws an Error if the function does not return.
    uint64_t call(uint64_t function, const std::array<uint64_t, 4>& arguments = {});

private:
    enum class State { as_found, in_call, returned, faulted };

    void write_frame();
    uint64_t waiting_call() const;
    void restore();

    const Process& process_;
    Tracee thread_;
    uint64_t return_code_;
    std::string former_code_;
    State state_ = State::as_found;

    user_regs_struct registers_;
    std::string vector_state_;
    uint64_t blocked_signals_;
    uint64_t errno_address_ = 0;
    int errno_value_ = 0;
    /// A sleep makes the kernel forget how long the thread's own had left to go.
    bool has_slept_ = false;

    /// On the thread's stack, from the top: texts, the vector state, the signal context, a return address.
    uint64_t texts_ = 0;
    uint64_t texts_size_ = 0;
    uint64_t context_ = 0;
};

}  // namespace furrow::remote
