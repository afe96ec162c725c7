#pragma once

#include <csignal>

#include "os/descriptor.hpp"

namespace furrow::record {

/// Tells a signal that was sent to this process alone from one that was sent to its whole process group or
/// control group, which the kernel does not. It is a second process there, which gets only the latter kind.
class SignalWitness {
public:
    /// If it cannot be started, it witnesses nothing.
    SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;
    ~SignalWitness() { dismiss(); }

    /// Whether it got that signal from that sender too. Each of its signals answers one question.
    bool has_also_got(const siginfo_t& signal);

    /// Ends the process and reaps it.
    void dismiss() noexcept;
    /// For whoever reaps all children.
    void note_reaped(pid_t child) noexcept;

private:
    pid_t process_ = 0;
    os::Descriptor socket_;
};

}  // namespace furrow::record
