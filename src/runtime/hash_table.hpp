#pragma once

#include <cstdint>

#include "runtime/vector.hpp"

namespace furrow::runtime {

/// Maps checksums to values. Two things with the same 64-bit checksum count as the same thing.
template <typename Value>
class HashTable {
public:
    const Value* find(uint64_t key) const noexcept {
        if (slots_.empty()) return nullptr;
        const Slot& slot = slot_for(key);
        return slot.taken ? &slot.value : nullptr;
    }

    /// The first value of a key stays. Returns false if there is no memory.
    bool insert(uint64_t key, Value value) noexcept {
        if (count_ * 2 >= slots_.size()) {
            HashTable larger;
            if (!larger.slots_.resize(std::max<size_t>(16, slots_.size() * 2))) return false;
            for (const Slot& slot : slots_) {
                if (slot.taken) larger.slot_for(slot.key) = slot;
            }
            slots_ = std::move(larger.slots_);
        }
        if (Slot& slot = slot_for(key); !slot.taken) {
            slot = {key, value, true};
            ++count_;
        }
        return true;
    }

private:
    struct Slot {
        uint64_t key;
        Value value;
        bool taken;
    };

    Slot& slot_for(uint64_t key) const noexcept {
        for (size_t index = key;; ++index) {
            Slot& slot = slots_[index & (slots_.size() - 1)];
            if (!slot.taken || slot.key == key) return slot;
        }
    }

    Vector<Slot> slots_;
    size_t count_ = 0;
};

}  // namespace furrow::runtime
