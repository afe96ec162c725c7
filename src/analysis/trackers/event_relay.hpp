#pragma once

#include "analysis/trackers/batch_queue.hpp"
#include "ctf/reader/cursor.hpp"

namespace furrow::analysis {

/// Gives copies of events to another sink, in order and on a second thread, so that the first only decodes.
class EventRelay final : public ctf::EventSink {
public:
    /// `note_progress` is called for each packet, on the thread that decodes.
    EventRelay(ctf::EventSink& sink, size_t stream_count, std::function<void()> note_progress);

    void take(const ctf::Event& event) override;
    /// See BatchQueue::drain().
    void drain() { queue_.drain(); }

private:
    struct Header;
    /// What the events of a stream's current packet share.
    struct alignas(128) Packet {
        ctf::Event event;
        std::vector<uint64_t> words;
    };
    using PacketId = std::pair<const ctf::StreamFile*, uint64_t>;

    void take_packet(const ctf::Event& event);
    void pass_on(std::span<const std::byte> copies);

    ctf::EventSink& sink_;
    const std::function<void()> note_progress_;
    /// By stream. The queue's thread owns it, while it has work.
    std::vector<std::unique_ptr<Packet>> packets_;

    /// By stream.
    alignas(128) std::vector<PacketId> announced_;
    /// Those that the queue has yet to put in place, with a mutex of their own.
    std::mutex mutex_;
    std::deque<std::unique_ptr<Packet>> waiting_;
    /// Last, so that its thread ends first.
    BatchQueue queue_;
};

}  // namespace furrow::analysis
