#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>

// For the commands whose answer is small enough to be built whole.
namespace furrow::cli {

using Json = nlohmann::ordered_json;

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// In ASCII, which no terminal takes for a command. On one line if `indent` is negative.
inline std::string spell_json(const Json& value, int indent = -1) {
    return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

inline void print_json(const Json& value) { std::puts(spell_json(value, 2).c_str()); }

}  // namespace furrow::cli
