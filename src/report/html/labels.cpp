#include "report/html/labels.hpp"

#include <climits>

#include "io/formatting.hpp"
#include "text/printable.hpp"

namespace furrow::report::html {

std::string script_string(std::string_view text, size_t longest) {
    size_t length = 0;
    while (length < text.size() && length < longest)
        length += std::max<size_t>(text::utf8_length(text.substr(length)), 1);
    const std::string shown = text::printable(text.substr(0, length)) + (length < text.size() ? "…" : "");
    return io::json_string(shown, io::JsonDialect::script);
}

Labels::Labels() {
    json_.open('[');
    json_.tuple("(other names)");
}

uint32_t Labels::add(std::string_view text, std::string_view file, uint32_t line) {
    std::tuple key(std::string(text), std::string(file), line);
    if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
    if (capacity_ < std::min<size_t>(text.size(), 100)) return other;

    const auto known_file = file_numbers_.find(file);
    const size_t file_number = known_file != file_numbers_.end() ? known_file->second : files_.size();
    const bool has_new_file = !file.empty() && file_number == files_.size();
    io::JsonWriter entry({});
    entry.array([&] {
        entry.raw(script_string(text));
        if (file.empty()) return;
        entry.value(file_number);
        entry.value(line);
    });
    // What write_sources() writes about a file besides its path and lines.
    constexpr size_t file_overhead = 48;
    const size_t cost =
        entry.text().size() + 1 + (has_new_file ? script_string(file, PATH_MAX).size() + file_overhead : 0);
    if (cost > capacity_) return other;

    capacity_ -= cost;
    size_ += cost;
    json_.raw(entry.text());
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
