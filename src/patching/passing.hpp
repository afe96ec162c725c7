#pragma once

#include <elfutils/libdw.h>

#include <optional>

#include "shm/hooks.hpp"

// How the System V ABI of x86-64 passes values of the types that DWARF describes.
namespace furrow::patching {

/// The type that an entry has, without typedefs and qualifiers. Nothing for void.
std::optional<Dwarf_Die> type_of(Dwarf_Die entry);

/// With only the type and the size set. Nothing unless it is a number, a pointer or a C string.
std::optional<shm::hooks::Operand> scalar_of(Dwarf_Die type);

/// Gives the arguments of one call their places, in order.
class ArgumentPlaces {
public:
    /// A large result takes the first register.
    explicit ArgumentPlaces(const std::optional<Dwarf_Die>& result_type);

    /// Where the next argument is as the function starts. Nothing if it is no scalar, or comes after one
    /// whose place is not certain.
    std::optional<shm::hooks::Operand> place_next(Dwarf_Die type);
    void lose_track() { is_certain_ = false; }

private:
    bool is_certain_ = true;
    unsigned integers_ = 0;
    unsigned vectors_ = 0;
    uint64_t stack_ = 0;
};

}  // namespace furrow::patching
