#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::patching {

/// Bytes that are to lie at a known address of a process.
class Assembler {
public:
    explicit Assembler(uint64_t start) : start_(start) {}

    uint64_t start() const { return start_; }
    uint64_t here() const { return start_ + bytes_.size(); }
    std::string& bytes() { return bytes_; }

    /// These return the address of what they add.
    uint64_t add_bytes(std::string_view bytes) {
        bytes_ += bytes;
        return here() - bytes.size();
    }
    template <typename Object>
    uint64_t add(const Object& object) {
        return add_bytes(os::bytes_of(object));
    }
    template <typename Object>
    uint64_t add_table(const std::vector<Object>& objects) {
        align(alignof(uint64_t));
        return add_bytes({reinterpret_cast<const char*>(objects.data()), objects.size() * sizeof(Object)});
    }
    uint64_t add_text(const std::string& text) { return add_bytes({text.c_str(), text.size() + 1}); }

    void align(uint64_t size, char filler = '\0') { bytes_.append(-here() % size, filler); }

    template <typename Object>
    void set(uint64_t address, const Object& object) {
        std::memcpy(&bytes_[address - start_], &object, sizeof object);
    }

    /// Throws an Error if it does not fit.
    static int32_t distance(uint64_t from, uint64_t to) {
        const auto bytes = static_cast<int64_t>(to - from);
        if (bytes != static_cast<int32_t>(bytes)) throw Error("no memory is free within 2 GiB of it");
        return static_cast<int32_t>(bytes);
    }
    /// An instruction that ends with the distance to `target`.
    void add_relative(std::string_view opcode, uint64_t target) {
        add_bytes(opcode);
        add(distance(here() + sizeof(int32_t), target));
    }

private:
    uint64_t start_;
    std::string bytes_;
};

}  // namespace furrow::patching
