#include "text/printable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace furrow::text {

size_t utf8_length(std::string_view text) noexcept {
    if (text.empty()) return 0;
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return 1;
    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
    char32_t code = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; ++i) {
        const auto next = static_cast<unsigned char>(text[i]);
        if ((next & 0xC0U) != 0x80) return 0;
        code = code << 6U | (next & 0x3FU);
    }
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

size_t harmless_length(std::string_view text) noexcept {
    const auto lead = static_cast<unsigned char>(text[0]);
    const size_t length = lead < 0x20 || lead == 0x7F ? 0 : utf8_length(text);
    return length == 2 && lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0 ? 0 : length;
}

std::string printable(std::string_view text, bool keep_lines) {
    std::string result;
    while (!text.empty()) {
        const size_t length = keep_lines && text[0] == '\n' ? 1 : harmless_length(text);
        if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        result += text.substr(0, length);
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string in_quotes(std::string_view text) {
    constexpr size_t longest = 200;
    return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string shell_word(std::string_view text) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("_-+./:,@%").find(letter) != std::string::npos;
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return std::string(text);
    std::string result = "'";
    for (const char letter : text) result += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return result + "'";
}

std::string printable_shell_word(std::string_view text) {
    if (printable(text) == text) return shell_word(text);
    std::string escaped;
    for (const char letter : text) {
        if (letter == '\\' || letter == '\'') escaped += '\\';
        escaped += letter;
    }
    return "$'" + printable(escaped) + "'";
}

}  // namespace furrow::text
