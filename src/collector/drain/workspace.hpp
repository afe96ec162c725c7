#pragma once

#include <vector>

#include "os/mapping.hpp"

namespace furrow::collector {

/// One thread's scratch memory for converting records to a packet.
class Workspace {
public:
    /// For a copy of `size` bytes of records, with a batch's slack.
    std::byte* records(size_t size);
    /// For the packet that `size` bytes of records make, with its padding. It suits a direct write.
    std::byte* packet(size_t size);

private:
    std::vector<std::byte> records_;
    os::Mapping memory_;
    std::byte* packet_ = nullptr;
    size_t capacity_ = 0;
};

}  // namespace furrow::collector
