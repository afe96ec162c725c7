#pragma once

#include <string>
#include <string_view>

// Both functions throw an Error that starts with `what` if the bytes are damaged, or if they unpack to more
// than 4 GiB, which is all that DWARF's usual offsets can reach.
namespace furrow::symbols {

std::string unpack_zstd(std::string_view packed, const std::string& what);
std::string unpack_xz(std::string_view packed, const std::string& what);

}  // namespace furrow::symbols
