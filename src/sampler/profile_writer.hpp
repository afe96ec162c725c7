#pragma once

#include "sampler/blocked_call.hpp"
#include "sampler/code_map.hpp"
#include "sampler/jit_map.hpp"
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

/// Writes the sampler's events into a session's channel for them, as a program would. So they get all that
/// the session does with events: snapshots, rotation, streaming and the counting of losses.
class ProfileWriter {
public:
    /// Throws if the buffers cannot be made.
    ProfileWriter(const os::Directory& session, uint32_t channel);

    /// Call it before each series of events.
    void compare_clocks();

    void write_state(const Occasion& occasion, shm::ThreadState state);
    /// `addresses` are from walk_stack().
    void write_sample(const Occasion& occasion, uint64_t period, bool is_in_kernel,
                      std::span<const uint64_t> addresses, const CodeMap& code);
    void write_blocked(const Occasion& occasion, const BlockedCall& call, std::span<const uint64_t> addresses,
                       const CodeMap& code);
    void write_loss(const Occasion& occasion, uint64_t count);
    // Snapshots and later chunks repeat these.
    void write_name(const Occasion& occasion, std::string_view name);
    void write_jit_symbol(const Occasion& occasion, const JitSymbol& symbol);

private:
    enum Event : uint8_t { state, sample, blocked, target, loss, thread, binary, jit_symbol, event_count };
    enum class Keeping { none, while_process_lives, for_good };
    struct Reading {
        uint64_t counter, time;
    };

    void describe_events(int registry);
    void begin(const Occasion& occasion, Event event);
    template <typename Number>
    void put(Number number) {
        record_ += os::bytes_of(number);
    }
    void put_text(std::string_view text, size_t longest);
    void commit(const Occasion& occasion, Keeping keeping = Keeping::none);
    /// Sets `frames_`, and writes the events of the binaries that are new.
    void choose_frames(const Occasion& occasion, std::span<const uint64_t> addresses, const CodeMap& code);
    void put_frames();

    uint32_t channel_;
    session::StatusPage status_;
    shm::RingWriter rings_;
    os::Descriptor retained_;
    std::array<uint32_t, event_count> ids_{};
    /// Of the cycle counter, if that is the session's clock.
    Reading earlier_{};
    Reading middle_{};
    Reading latest_{};
    uint32_t latest_binary_;
    std::vector<uint64_t> frames_;
    std::string record_;
};

}  // namespace furrow::sampler
