#pragma once

#include <cstddef>
#include <new>
#include <utility>

// The runtime's own heap, straight from mmap. malloc() belongs to the program: it may be traced, replaced or
// not ready yet. Only for use under the runtime's lock. Running out of memory gives a null pointer.
namespace furrow::runtime {

void* allocate(size_t size) noexcept;
/// `size` is what was asked for.
void deallocate(void* block, size_t size) noexcept;

template <typename Object, typename... Arguments>
Object* create(Arguments&&... arguments) noexcept {
    void* block = allocate(sizeof(Object));
    return block == nullptr ? nullptr : new (block) Object{std::forward<Arguments>(arguments)...};
}

template <typename Object>
void destroy(Object* object) noexcept {
    if (object == nullptr) return;
    object->~Object();
    deallocate(const_cast<std::remove_const_t<Object>*>(object), sizeof(Object));
}

}  // namespace furrow::runtime
