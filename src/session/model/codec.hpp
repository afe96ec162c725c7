#pragma once

#include <string>
#include <string_view>

// How the tools store their structures in a session's files. It is JSON in which each byte of a string is the
// character of that number, since paths need not be UTF-8. A member that is missing gets its default.
namespace furrow::session {

template <typename Structure>
std::string encode(const Structure& structure);

/// Throws an Error if the bytes are no such structure.
template <typename Structure>
Structure decode(std::string_view bytes);

}  // namespace furrow::session
