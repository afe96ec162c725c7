#pragma once

#include "os/descriptor.hpp"
#include "runtime/event_types.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::runtime {

/// A session that this process takes part in. It holds mappings, but no descriptor between calls.
/// Under the runtime's lock.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    /// Returns false if the folder holds no session that this library understands.
    bool open(std::string_view folder) noexcept;

    /// Puts those of `types` that are new into the registry.
    void describe(std::span<EventType* const> types) noexcept;

    /// Adds a binding for each channel that wants the event.
    void bind(const EventType& type, Vector<Binding>& bindings) noexcept;

    /// Leaves a message for the session's user.
    void notify(std::string_view message) noexcept;

private:
    os::Descriptor open_in_folder(const char* name, int flags) const noexcept;
    os::Descriptor open_registry() noexcept;
    void read_registry(int registry) noexcept;
    Channel* channel_at(uint32_t index) noexcept;
    shm::Blob config() const noexcept { return shm::Blob(text_of(config_)); }

    /// With a null byte.
    Vector<char> folder_;
    Vector<char> config_;
    os::Mapping status_;
    /// Holds the lock that tells the tools that a program is attached.
    os::Mapping presence_;

    shm::SetName set_{};
    HashTable<uint32_t> ids_;
    size_t registry_read_ = 0;
    size_t types_described_ = 0;

    /// Null until an event needs it.
    Vector<Channel*> channels_;
    bool reported_unusable_channel_ = false;
};

}  // namespace furrow::runtime
