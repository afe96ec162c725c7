#pragma once

#include "patching/code_image.hpp"

namespace furrow::patching {

struct Reference {
    enum Kind : uint8_t {
        call,
        /// Also a symbol, a landing pad, or the abort handler of a restartable sequence.
        jump,
        /// The address is in data or in a register, so an indirect jump may go there.
        taken,
    };

    uint64_t target;
    /// Of the instruction; 0 if it is none.
    uint64_t source;
    Kind kind;
};

/// All that may lead into an image's code. It comes from a scan of the bytes, so that it does not matter
/// where instructions start. It thus has some that are none, but lacks only jumps of one byte's distance.
class References {
public:
    explicit References(const CodeImage& image);

    /// In the order of their targets.
    std::span<const Reference> into(Range range) const;
    /// The targets of the table of a switch. Empty if there is none at that address.
    std::span<const uint64_t> table_at(uint64_t address) const;
    /// Whether the kernel restarts the instruction's sequence, which it knows by the address.
    bool is_restartable(uint64_t address) const { return find_range(sequences_, address) != nullptr; }

private:
    void scan_code(const CodeImage& image, Range section, std::map<uint64_t, uint64_t>& loaded);
    void read_tables(const CodeImage& image, const std::map<uint64_t, uint64_t>& loaded);
    void note_pointer(const CodeImage& image, uint64_t place, uint64_t target);

    std::vector<Reference> references_;
    std::map<uint64_t, std::vector<uint64_t>> tables_;
    std::vector<Range> sequences_;
};

}  // namespace furrow::patching
