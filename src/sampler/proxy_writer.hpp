#pragma once

#include <furrow/detail/abi.h>

#include "session/files/shared_files.hpp"
#include "shm/buffer_files.hpp"
#include "shm/ring_writer.hpp"

namespace furrow::sampler {

/// Whom an event is about, and where and when.
struct Occasion {
    pid_t process;
    pid_t thread;
    /// On the host's monotonic clock.
    uint64_t time;
    uint32_t cpu = 0;
};

struct Field {
    const char* name;
    uint8_t shape;
    uint8_t size = 1;
    uint16_t flags = 0;
    uint32_t length = 0;
    std::span<const char* const> labels = {};

    static constexpr Field number(const char* name, uint8_t size, uint16_t flags = 0) {
        return {name, FURROW_SHAPE_NUMBER, size, flags};
    }
    static constexpr Field string(const char* name) {
        return {name, FURROW_SHAPE_STRING, 1, FURROW_FIELD_TEXT};
    }
    static constexpr Field choice(const char* name, std::span<const char* const> labels) {
        return {name, FURROW_SHAPE_NUMBER, 1, 0, 0, labels};
    }
};

struct EventClass {
    const char* name;
    std::vector<Field> fields;
};

/// Writes events about the threads of other processes, as those would. So they get all that the session does
/// with events: snapshots, rotation, streaming and the counting of losses. The channel has the default
/// contexts, and no other writer.
class ProxyWriter {
public:
    enum class Keeping { none, while_process_lives, for_good };

    /// Throws if the buffers cannot be made.
    ProxyWriter(const os::Directory& session, uint32_t channel, const std::vector<EventClass>& classes);

    /// Call it before each series of events.
    void compare_clocks();

    /// `event` is an index of the classes. Its fields follow, and then commit().
    void begin(const Occasion& occasion, size_t event);
    template <typename Number>
    void put(Number number) {
        record_ += os::bytes_of(number);
    }
    void put_bytes(std::string_view bytes) { record_ += bytes; }
    void put_text(std::string_view text, size_t longest);
    /// Snapshots and later chunks repeat an event that is kept.
    void commit(const Occasion& occasion, Keeping keeping = Keeping::none);

private:
    struct Reading {
        uint64_t counter, time;
    };

    uint32_t channel_;
    session::StatusPage status_;
    shm::RingWriter rings_;
    os::Descriptor retained_;
    std::vector<uint32_t> ids_;
    /// Of the cycle counter, if that is the session's clock.
    Reading earlier_{};
    Reading middle_{};
    Reading latest_{};
    std::string record_;
};

}  // namespace furrow::sampler
