#include "report/html/labels.hpp"

#include <fmt/core.h>
#include <climits>

#include "io/formatting.hpp"
#include "text/printable.hpp"

namespace furrow::report::html {

std::string script_string(std::string_view text, size_t longest) {
    size_t length = 0;
    while (length < text.size() && length < longest)
        length += std::max<size_t>(text::utf8_length(text.substr(length)), 1);
    const std::string shown = text::printable(text.substr(0, length)) + (length < text.size() ? "…" : "");
    std::string safe;
    for (const char letter : io::json_string(shown)) {
        if (letter == '<')
            safe += "\\u003c";
        else
            safe += letter;
    }
    return safe;
}

Labels::Labels() : json_("[\"(other names)\"]") {}

uint32_t Labels::add(std::string_view text, std::string_view file, uint32_t line) {
    std::tuple key(std::string(text), std::string(file), line);
    if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
    if (capacity_ < std::min<size_t>(text.size(), 100)) return other;

    const auto known_file = file_numbers_.find(file);
    const size_t file_number = known_file != file_numbers_.end() ? known_file->second : files_.size();
    const bool has_new_file = !file.empty() && file_number == files_.size();
    const std::string place = file.empty() ? "" : fmt::format(",{},{}", file_number, line);
    const std::string entry = ",[" + script_string(text) + place + "]";
    // What sources_json() writes about a file besides its path and lines.
    constexpr size_t file_overhead = 48;
    const size_t cost =
        entry.size() + (has_new_file ? script_string(file, PATH_MAX).size() + file_overhead : 0);
    if (cost > capacity_) return other;

    capacity_ -= cost;
    json_ += entry;
    if (has_new_file) {
        file_numbers_.emplace(file, file_number);
        files_.push_back({std::string(file), {}});
    }
    if (!file.empty() && line > 0) files_[file_number].lines.push_back(line);
    const auto number = static_cast<uint32_t>(numbers_.size() + 1);
    numbers_.emplace(std::move(key), number);
    return number;
}

}  // namespace furrow::report::html
