#include "collector/drain/workspace.hpp"

#include "collector/drain/transcoder.hpp"
#include "os/error.hpp"
#include "os/pages.hpp"

namespace furrow::collector {

std::byte* Workspace::records(size_t size) {
    if (records_.size() < size + Batch::slack) records_.resize(size + Batch::slack);
    return records_.data();
}

std::byte* Workspace::packet(size_t size) {
    const size_t needed = sizeof(PacketHeader) + size + Batch::slack + DirectWrites::alignment;
    if (needed <= capacity_) return packet_;
    // From one huge page a direct write is one transfer. From small ones it can take four times as long.
    const bool is_large = size > DirectWrites::smallest_packet;
    const size_t alignment = is_large ? os::huge_page : DirectWrites::alignment;
    const size_t capacity = os::round_up(std::max(needed, DirectWrites::smallest_packet), alignment);
    os::Mapping memory = os::Mapping::anonymous(capacity + alignment);
    if (!memory) throw SystemError("cannot allocate memory for a packet");
    memory_ = std::move(memory);
    packet_ =
        reinterpret_cast<std::byte*>(os::round_up(reinterpret_cast<uintptr_t>(memory_.data()), alignment));
    capacity_ = capacity;
    if (is_large) madvise(packet_, capacity_, MADV_HUGEPAGE);
    return packet_;
}

}  // namespace furrow::collector
