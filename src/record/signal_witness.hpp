#pragma once

#include <csignal>

#include "os/descriptor.hpp"

namespace furrow::record {

/// Distinguishes a signal sent to this process alone from one sent to its process group or control group,
/// which the kernel does not report. The witness is a second process there, so it gets only the latter.
class SignalWitness {
public:
    /// If the process cannot be started, has_also_got() guesses from the signal's origin.
    SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;
    ~SignalWitness() { dismiss(); }

    /// Whether the witness got the same signal from the same sender. Each call consumes one signal.
    bool has_also_got(const siginfo_t& signal);

    /// Ends the process and reaps it.
    void dismiss() noexcept;
    /// A caller that reaps all children reports each here, so that dismiss() never kills a reused id.
    void note_reaped(pid_t child) noexcept;

private:
    pid_t process_ = 0;
    os::Descriptor socket_;
};

}  // namespace furrow::record
