#pragma once

#include <cstring>
#include <vector>

#include "ctf/reader/event.hpp"

namespace furrow::ctf {

/// A copy of an event that outlasts the reader's next step, though not the catalog.
class StoredEvent {
public:
    StoredEvent() = default;
    StoredEvent(StoredEvent&&) = default;
    StoredEvent& operator=(StoredEvent&&) = default;

    const Event& get() const { return event_; }

    void assign(const Event& event) {
        const size_t first = event.start / 8;
        const size_t size = (event.end + 7) / 8 - first;
        const size_t cells = event.cell_count + event.packet_cell_count;
        words_.resize(cells + (size + event.packet_bytes + io::ByteBuffer::slack) / sizeof(uint64_t) + 1);
        event_ = event;
        event_.frame = words_.data();
        event_.packet_frame = std::copy_n(event.frame, event.cell_count, words_.data());
        char* const bytes = reinterpret_cast<char*>(
            std::copy_n(event.packet_frame, event.packet_cell_count, words_.data() + event.cell_count));
        event_.origin = reinterpret_cast<uintptr_t>(bytes) - first;
        event_.packet_origin = reinterpret_cast<uintptr_t>(
            std::copy_n(reinterpret_cast<const char*>(event.origin + first), size, bytes));
        std::copy_n(reinterpret_cast<const char*>(event.packet_origin), event.packet_bytes, bytes + size);
    }

    /// Appends bytes for load(). They hold pointers into the catalog, so they serve this process alone.
    void save(std::string& bytes) const {
        bytes.append(reinterpret_cast<const char*>(&event_), sizeof event_);
        bytes.append(reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(uint64_t));
    }

    void load(std::string_view bytes) {
        std::memcpy(&event_, bytes.data(), sizeof event_);
        bytes.remove_prefix(sizeof event_);
        words_.resize(bytes.size() / sizeof(uint64_t));
        std::memcpy(words_.data(), bytes.data(), bytes.size());
        const uintptr_t shift =
            reinterpret_cast<uintptr_t>(words_.data()) - reinterpret_cast<uintptr_t>(event_.frame);
        event_.frame = words_.data();
        event_.packet_frame = words_.data() + event_.cell_count;
        event_.origin += shift;
        event_.packet_origin += shift;
    }

private:
    Event event_;
    /// The cells of the event and of its packet, then the bytes of both.
    std::vector<uint64_t> words_;
};

}  // namespace furrow::ctf
