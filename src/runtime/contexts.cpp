#include "runtime/contexts.hpp"

#include <sys/prctl.h>

#include "os/errno_guard.hpp"
#include "shm/context_types.hpp"

namespace furrow::runtime {
namespace {

using shm::ContextKind;

/// As with LTTng, a thread keeps the name that it had at its first event.
const char* name_of(ThreadState& thread) noexcept {
    if (!thread.has_name) {
        const os::ErrnoGuard keep_errno;
        char name[sizeof thread.name] = {};
        prctl(PR_GET_NAME, name);
        std::memcpy(thread.name, name, sizeof name);
        // A signal handler must not find the flag before the name.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        thread.has_name = true;
    }
    return thread.name;
}

}  // namespace

bool Contexts::assign(const shm::Items<shm::ContextConfig>& contexts) noexcept {
    for (const shm::ContextConfig context : contexts) {
        const shm::ContextType* type = shm::find_context(context.kind);
        if (type == nullptr || !kinds_.push(context.kind)) return false;
        size_ += type->size;
    }
    key_ =
        shm::checksum({reinterpret_cast<const char*>(kinds_.data()), kinds_.size() * sizeof(ContextKind)}) |
        1U;
    return true;
}

void Contexts::keep_ready(ThreadState& thread) const noexcept {
    if (thread.contexts.key == key_) return;
    // The fences keep a signal handler from finding a key with bytes that do not belong to it.
    thread.contexts.key = 0;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    shm::Output output(reinterpret_cast<std::byte*>(thread.contexts.bytes), sizeof thread.contexts.bytes);
    put(output, thread);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread.contexts.key = key_;
}

void Contexts::put(shm::Output& output, ThreadState& thread) const noexcept {
    for (const ContextKind kind : kinds_) {
        switch (kind) {
            case ContextKind::vpid: output.put(thread.ids.process); break;
            case ContextKind::vtid: output.put(thread.ids.thread); break;
            case ContextKind::procname: output.put(name_of(thread), sizeof thread.name); break;
        }
    }
}

}  // namespace furrow::runtime
