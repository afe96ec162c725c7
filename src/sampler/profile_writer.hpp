#pragma once

#include "sampler/blocked_call.hpp"
#include "sampler/code_map.hpp"
#include "sampler/jit_map.hpp"
#include "sampler/proxy_writer.hpp"

namespace furrow::sampler {

/// Writes the sampler's events into a session's channel for them.
class ProfileWriter : private ProxyWriter {
public:
    /// Throws if the buffers cannot be made.
    ProfileWriter(const os::Directory& session, uint32_t channel);

    using ProxyWriter::compare_clocks;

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
    enum Event : uint8_t { state, sample, blocked, target, loss, thread, binary, jit_symbol };

    /// Sets `frames_`, and writes the events of the binaries that are new.
    void choose_frames(const Occasion& occasion, std::span<const uint64_t> addresses, const CodeMap& code);
    void put_frames();

    uint32_t latest_binary_;
    std::vector<uint64_t> frames_;
};

}  // namespace furrow::sampler
