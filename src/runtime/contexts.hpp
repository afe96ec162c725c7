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

    /// Whether they are the last size() bytes of ThreadState::ids, which the quickest path can write.
    bool are_thread_ids() const noexcept;

    void put(shm::Output& output, ThreadState& thread) const noexcept;

private:
    Vector<shm::ContextKind> kinds_;
    size_t size_ = 0;
};

}  // namespace furrow::runtime
