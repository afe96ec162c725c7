#pragma once

#include "patching/hook.hpp"
#include "patching/object_file.hpp"

namespace furrow::symbols {
class UnitIndex;
}

namespace furrow::patching {

/// Finds, in DWARF, where functions have their scalar arguments as they start and their result as they
/// return. What is not certain is left out.
class Signatures {
public:
    struct Signature {
        std::vector<Capture::Field> arguments;
        std::optional<Operand> result;
    };

    /// The file must have debug information, and outlive this.
    explicit Signatures(ObjectFile& file);
    ~Signatures();

    /// Nothing if DWARF does not describe the function.
    std::optional<Signature> of(const symbols::Symbol& function);

private:
    symbols::SymbolTable symbols_;
    std::unique_ptr<symbols::UnitIndex> units_;
};

}  // namespace furrow::patching
