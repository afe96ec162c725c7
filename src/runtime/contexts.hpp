#pragma once

#include "runtime/threads.hpp"
#include "runtime/vector.hpp"
#include "shm/blob.hpp"

namespace furrow::runtime {

/// The contexts that a channel records with each event.
class Contexts {
public:
    /// Returns false if one is unknown, or there is no memory.
    bool assign(const shm::Items<shm::ContextConfig>& contexts) noexcept;

    size_t size() const noexcept { return size_; }

    /// The same for the same contexts in the same order. Never 0.
    uint64_t key() const noexcept { return key_; }

    void put(shm::Output& output, ThreadState& thread) const noexcept;

    /// Whether they fit ThreadState::contexts, and are the same for all of a thread's events.
    bool can_be_kept_ready() const noexcept { return size_ <= sizeof(furrow_contexts::bytes); }
    /// Puts them there, for the shortcut. Not for a signal handler that has interrupted an event.
    void keep_ready(ThreadState& thread) const noexcept;

private:
    Vector<shm::ContextKind> kinds_;
    size_t size_ = 0;
    uint64_t key_ = 0;
};

}  // namespace furrow::runtime
