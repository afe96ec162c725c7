#pragma once

#include "os/directory.hpp"

namespace furrow::os {

/// The receiving end of a folder through which any number of processes send messages to one. No sender waits
/// for the receiver. Each message is a file, and a FIFO wakes the receiver.
class Spool {
public:
    /// Past so many waiting messages, or bytes in them, new ones are dropped and the receiver is told.
    static constexpr size_t max_messages = 4096;
    static constexpr uint64_t max_bytes = 16U << 20U;

    /// Messages may be in the folder already.
    explicit Spool(Directory folder);

    static void post(const Directory& folder, std::string_view message);
    static bool has_receiver(const Directory& folder);
    static void wake(const Directory& folder);

    const Directory& folder() const noexcept { return folder_; }
    /// Removes the waiting messages, and returns them oldest first. An empty one stands for dropped ones.
    std::vector<std::string> take() const;
    /// Until a message may have come. Returns false if a signal has interrupted it.
    bool wait(uint64_t nanoseconds) const;

private:
    Directory folder_;
    Descriptor bell_;
};

}  // namespace furrow::os
