#pragma once

#include <algorithm>

#include "preload/memory/heap_map.hpp"

namespace furrow::preload {

/// A zeroed array for the check at exit, which must use neither the heap nor much stack. Its pages are no
/// roots. If there is no memory it is empty, and the heap's map has that obstacle.
template <typename Item>
class Workspace : public std::span<Item> {
public:
    explicit Workspace(size_t count, int sharing = MAP_PRIVATE) noexcept
        : bytes_(std::max<size_t>(count * sizeof(Item), 1)) {
        void* const start = map_own_memory(bytes_, sharing);
        if (start == nullptr) {
            heap_map.give_up(shm::CheckObstacle::no_memory);
            return;
        }
        heap_map.set_owner(reinterpret_cast<uintptr_t>(start), bytes_, PageOwner::outsider);
        std::span<Item>::operator=({static_cast<Item*>(start), count});
    }
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace() {
        if (this->data() == nullptr) return;
        heap_map.set_owner(reinterpret_cast<uintptr_t>(this->data()), bytes_, PageOwner::unknown);
        unmap_own_memory(this->data(), bytes_);
    }

private:
    size_t bytes_;
};

}  // namespace furrow::preload
