#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <utility>
#include <vector>

// Containers for what is looked up once an event.
namespace furrow::analysis {

using WordPair = std::pair<uint64_t, uint64_t>;

/// Addresses share their low bits, which the standard hash would leave as they are.
struct WordHash {
    size_t operator()(uint64_t word) const {
        word *= 0x9E37'79B9'7F4A'7C15;
        return word ^ word >> 32U;
    }
    size_t operator()(const WordPair& words) const {
        return (*this)(words.first * 0xC2B2'AE3D'27D4'EB4F + words.second);
    }
};

/// An insertion or a removal invalidates references to its values.
template <typename Key, typename Value>
using WordMap = tsl::robin_map<Key, Value, WordHash>;

/// Grows `values` if need be. It serves things that are numbered as they occur, such as threads.
template <typename Value>
[[gnu::always_inline]] inline Value& element(std::vector<Value>& values, size_t number) {
    if (number >= values.size()) [[unlikely]]
        values.resize(number + 1);
    return values[number];
}

/// Zero if time has stepped back, as it can in a damaged trace.
inline uint64_t elapsed(int64_t begin, int64_t end) {
    return end > begin ? static_cast<uint64_t>(end) - static_cast<uint64_t>(begin) : 0;
}

}  // namespace furrow::analysis
