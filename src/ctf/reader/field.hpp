#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>

#include "ctf/reader/layout.hpp"
#include "io/byte_buffer.hpp"

namespace furrow::ctf {

/// One field of a decoded event, which is read only when asked for. It lasts as long as the event does.
/// Each accessor is for the kinds that it names.
class Field {
public:
    /// No field.
    Field() = default;
    /// `origin` is the address that the packet's first byte has, or would have if it were in memory.
    Field(const Node* node, const uint64_t* frame, uintptr_t origin, uint64_t shift = 0)
        : node_(node), frame_(frame), origin_(origin), shift_(shift) {}

    explicit operator bool() const { return node_ != nullptr; }
    const Node& node() const { return *node_; }
    const FieldClass& type() const { return *node_->type; }
    Kind kind() const { return node_->kind; }
    /// What it was constructed from.
    auto parts() const { return std::tuple(node_, frame_, origin_, shift_); }

    /// Any number's bits, with zeros above them.
    [[gnu::always_inline]] uint64_t bits() const {
        if (!node_->is_plain) [[unlikely]]
            return unusual_bits(*node_, frame_[node_->slot], origin_, shift_);
        const uint64_t at = position();
        return io::load_little_endian(address(at)) >> at % 8 << node_->spare_bits >> node_->spare_bits;
    }
    /// A signed integer.
    [[gnu::always_inline]] int64_t signed_value() const {
        return static_cast<int64_t>(bits() << node_->spare_bits) >> node_->spare_bits;
    }
    /// An integer of either kind, in two's complement.
    [[gnu::always_inline]] uint64_t integer() const {
        return type().is_signed ? static_cast<uint64_t>(signed_value()) : bits();
    }
    [[gnu::always_inline]] double real() const {
        if (node_->spare_bits == 0) return std::bit_cast<double>(bits());
        return node_->spare_bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits()))
                                       : half_precision(bits());
    }

    /// A blob, or a string as it is stored. ByteBuffer::slack more bytes can be read after them.
    [[gnu::always_inline]] std::string_view bytes() const { return {address(position()), size()}; }
    /// A string, in UTF-8 and up to its first zero. `scratch` holds it if it had another encoding.
    [[gnu::always_inline]] std::string_view text(std::string& scratch) const {
        if (type().encoding != Encoding::utf8) [[unlikely]]
            return transcode(bytes(), type().encoding, scratch);
        const std::string_view stored = bytes();
        return type().extent == Extent::terminated ? stored : stored.substr(0, stored.find('\0'));
    }

    /// The elements of an array; the bytes of a string or blob.
    uint64_t size() const {
        return node_->storage == Node::Storage::placed ? type().length : frame_[node_->slot + 1];
    }
    Field element(uint64_t index) const {
        const Node* inner = node_->children.data();
        if (node_->storage != Node::Storage::framed)
            return {inner, frame_, origin_, shift_ + index * node_->stride};
        return {inner, frame_ + frame_[node_->slot] + index * node_->stride, origin_};
    }

    /// `inner` must be reached from this structure through structures alone.
    Field member(const Node& inner) const { return {&inner, frame_, origin_, shift_}; }
    /// No field if there is none of that name, or this is no structure.
    Field member(std::string_view name) const;

    /// What a variant or an optional holds; no field for an optional that is empty.
    Field chosen() const {
        const uint64_t option = frame_[node_->slot];
        return option == Node::no_option ? Field() : member(node_->children[option]);
    }
    /// This field, or what it holds through any number of variants and optionals.
    Field unwrapped() const {
        Field field = *this;
        while (field && (field.kind() == Kind::variant || field.kind() == Kind::optional))
            field = field.chosen();
        return field;
    }

    /// In bits from the packet's start; for fields that are placed or measured.
    uint64_t position() const { return frame_[node_->slot] + node_->offset + shift_; }

private:
    const char* address(uint64_t position) const {
        return reinterpret_cast<const char*>(origin_ + position / 8);
    }
    static uint64_t unusual_bits(const Node& node, uint64_t cell, uintptr_t origin, uint64_t shift);
    static double half_precision(uint64_t bits);
    static std::string_view transcode(std::string_view stored, Encoding encoding, std::string& scratch);

    const Node* node_ = nullptr;
    const uint64_t* frame_ = nullptr;
    uintptr_t origin_ = 0;
    /// In bits: from the first element of the regular arrays around it to the one that it is in.
    uint64_t shift_ = 0;
};

/// Null if `structure` is none, or has no such member.
const Node* find_member(const Node& structure, std::string_view name);

/// Whether a label of an enumeration, or a flag of a bit array, applies to a field's integer().
bool applies(const Mapping& mapping, Kind kind, uint64_t value);

}  // namespace furrow::ctf
