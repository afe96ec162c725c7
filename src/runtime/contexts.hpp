#pragma once

#include "runtime/application_contexts.hpp"
#include "runtime/vector.hpp"
#include "shm/blob.hpp"

namespace furrow::runtime {

/// Where an event comes from.
struct Origin {
    ThreadState& thread;
    const void* caller;
};

/// Any context that is a number and needs no more than its kind.
uint64_t context_number(const Origin& origin, shm::ContextKind kind) noexcept;

/// The contexts that a channel records with each event.
class Contexts {
public:
    /// The application's contexts for one event, read before its size is settled.
    struct Readings {
        struct {
            furrow_context_value value;
            uint32_t length;
        } each[shm::max_application_contexts];
    };

    /// Returns false if one is unknown, or there is no memory.
    bool assign(const shm::Blob& config, const shm::Items<shm::ContextConfig>& contexts) noexcept;

    /// Without the application's.
    size_t fixed_size() const noexcept { return fixed_size_; }
    /// The same for the same contexts in the same order. Never 0.
    uint64_t key() const noexcept { return key_; }
    bool has_application_contexts() const noexcept { return !application_names_.empty(); }
    bool has_counters() const noexcept { return has_counters_; }

    /// The bytes that put() will write.
    size_t measure(ThreadState& thread, Readings& readings) const noexcept {
        return application_names_.empty() ? fixed_size_ : fixed_size_ + read_all(thread, readings);
    }
    void put(shm::Output& output, const Origin& origin, const Readings* readings) const noexcept;

    /// Whether they fit ThreadState::contexts, and are the same for all of a thread's events.
    bool can_be_kept_ready() const noexcept {
        return are_constant_ && fixed_size_ <= sizeof(furrow_contexts::bytes);
    }
    /// Puts them there, for the shortcut. Not for a signal handler that has interrupted an event.
    void keep_ready(ThreadState& thread) const noexcept;

private:
    struct Context {
        shm::ContextKind kind;
        uint16_t size;
        uint16_t counter_type;
        uint64_t counter_config;
    };

    size_t read_all(ThreadState& thread, Readings& readings) const noexcept;

    Vector<Context> contexts_;
    size_t fixed_size_ = 0;
    Vector<ApplicationName> application_names_;
    uint64_t key_ = 0;
    bool are_constant_ = true;
    bool has_counters_ = false;
};

}  // namespace furrow::runtime
