#pragma once

#include <cstdio>

#include "io/json_writer.hpp"

namespace furrow::cli {

/// Prints the value that `write(json)` writes, and a line feed.
template <typename Write>
void print_json_with(const Write& write, io::JsonStyle style = io::readable_json) {
    io::JsonWriter json(style);
    write(json);
    std::puts(std::string(json.text()).c_str());
}

/// Prints {"KEY": [...]} with an object for each of `items`, whose members `write(json, item)` writes.
template <typename Items, typename Write>
void print_json_list(std::string_view key, const Items& items, const Write& write) {
    print_json_with([&](io::JsonWriter& json) {
        json.object([&] { json.key(key).objects(items, [&](const auto& item) { write(json, item); }); });
    });
}

}  // namespace furrow::cli
