#include "query/sql/rewriting.hpp"

#include <strings.h>

#include <algorithm>
#include <charconv>

#include "query/sql/sqlite.hpp"

namespace furrow::query::sql {
namespace {

constexpr std::string_view spaces = " \t\r\n";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_of_name(char letter) {
    return is_digit(letter) || ((letter | 32) >= 'a' && (letter | 32) <= 'z') || letter == '_' ||
           letter == '$' || static_cast<unsigned char>(letter) > 127;
}

/// Of a quoted text, a comment, a word or a number; otherwise 1. Two quotes within a text make it two tokens.
size_t token_length(std::string_view rest) {
    constexpr std::pair<std::string_view, std::string_view> brackets[] = {
        {"'", "'"}, {"\"", "\""}, {"`", "`"}, {"[", "]"}, {"--", "\n"}, {"/*", "*/"}};
    for (const auto& [opening, closing] : brackets) {
        if (rest.starts_with(opening))
            return std::min(rest.find(closing, opening.size()), rest.size() - closing.size()) +
                   closing.size();
    }
    const bool is_number = is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]));
    if (!is_number && !is_of_name(rest[0])) return 1;
    const bool is_hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
    const auto goes_on = [&](size_t at) {
        if (is_of_name(rest[at])) return true;
        if (!is_number) return rest[at] == ':' && at + 1 < rest.size() && is_of_name(rest[at + 1]);
        return rest[at] == '.' ||
               (!is_hexadecimal && (rest[at] == '+' || rest[at] == '-') && (rest[at - 1] | 32) == 'e');
    };
    size_t length = 1;
    while (length < rest.size() && goes_on(length)) ++length;
    return length;
}

using Tokens = std::vector<std::string_view>;

/// Without spaces and comments. Each points into `text`.
Tokens tokens_of(std::string_view text) {
    Tokens tokens;
    while (!text.empty()) {
        const std::string_view token = text.substr(0, token_length(text));
        text.remove_prefix(token.size());
        if (spaces.find(token[0]) == std::string_view::npos && !token.starts_with("--") &&
            !token.starts_with("/*"))
            tokens.push_back(token);
    }
    return tokens;
}

bool is_word(std::string_view token, std::string_view word) {
    return token.size() == word.size() && strncasecmp(token.data(), word.data(), word.size()) == 0;
}

bool is_any_of(std::string_view token, std::string_view symbols) {
    return token.size() == 1 && symbols.find(token[0]) != std::string_view::npos;
}

std::string_view without_quotes(std::string_view token) {
    return token.size() > 1 && is_any_of(token.substr(0, 1), "\"`[") ? token.substr(1, token.size() - 2)
                                                                     : token;
}

bool is_in_arithmetic(const Tokens& tokens, size_t place) {
    const auto at = [&](size_t index) { return index < tokens.size() ? tokens[index] : ""; };
    const auto is_operator = [](std::string_view near, std::string_view far) {
        return is_any_of(near, "+-*/%&|~") || (is_any_of(near, "<>") && far == near);
    };
    return is_operator(at(place - 1), at(place - 2)) || is_operator(at(place + 1), at(place + 2));
}

/// The name or the text that the number at `place` is compared with, as far as a look around it tells.
std::string_view partner_of(const Tokens& tokens, size_t place) {
    const auto is_between = [](std::string_view token) {
        return is_any_of(token, "<>=!(),") || is_digit(token[0]) ||
               std::ranges::any_of(std::array{"between", "and", "in", "not", "is"},
                                   [&](const char* word) { return is_word(token, word); });
    };
    // Further away, it is in a long list, and so meant exactly.
    constexpr size_t reach = 64;
    const bool comes_first = place + 1 < tokens.size() && is_any_of(tokens[place + 1], "<>=!");
    for (size_t step = 1; step < reach; ++step) {
        const size_t index = comes_first ? place + step : place - step;
        if (index >= tokens.size()) break;
        const bool is_qualifier =
            tokens[index] == "." || (index + 1 < tokens.size() && is_any_of(tokens[index + 1], ".("));
        if (!is_between(tokens[index]) && !(comes_first && is_qualifier)) return tokens[index];
    }
    return {};
}

/// Nothing unless the number at `place` is to be a blob.
std::optional<WideInteger> large_value(const Tokens& tokens, size_t place, const TypeOfName& type_of) {
    const std::string_view token = tokens[place];
    const bool is_hexadecimal = token.size() > 2 && token[0] == '0' && (token[1] | 32) == 'x';
    uint64_t whole = 0;
    const auto parsed = std::from_chars(token.begin() + (is_hexadecimal ? 2 : 0), token.end(), whole,
                                        is_hexadecimal ? 16 : 10);
    const bool is_whole = parsed.ptr == token.end() && parsed.ec == std::errc();
    double real = 0;
    if (is_whole ? whole <= INT64_MAX
                 : std::from_chars(token.begin(), token.end(), real).ptr != token.end() || real < 0x1p63)
        return std::nullopt;
    if (is_in_arithmetic(tokens, place)) return std::nullopt;
    const std::string_view partner = partner_of(tokens, place);
    const std::optional<Type> type = type_of(without_quotes(partner));
    if (is_whole)
        return type == Type::float32 || type == Type::float64 || partner.starts_with('\'')
                   ? std::nullopt
                   : std::optional<WideInteger>(whole);
    if (type != Type::uint64 && type != Type::wide_integer) return std::nullopt;
    return real < 1e20 ? static_cast<WideInteger>(real) : static_cast<WideInteger>(1e20) - 1;
}

}  // namespace

std::string rewrite(std::string_view text, const TypeOfName& type_of) {
    text.remove_prefix(text.starts_with("\uFEFF") ? 3 : 0);
    const Tokens tokens = tokens_of(text);
    std::string result;
    const char* copied = text.begin();
    for (size_t place = 0; place < tokens.size(); ++place) {
        const std::string_view token = tokens[place];
        std::string replacement;
        if (!is_digit(token[0])) {
            if (is_of_name(token[0]) && token.find(':') != std::string_view::npos)
                replacement = quoted_name(token);
        } else if (const std::optional<WideInteger> value = large_value(tokens, place, type_of)) {
            replacement = " x'";
            for (const char digit : large_number(*value)) replacement.append("3") += digit;
            replacement += "'";
        }
        if (!replacement.empty())
            result.append(std::exchange(copied, token.end()), token.begin()).append(replacement);
    }
    return result.append(copied, text.end());
}

bool uses_as_it_is(std::string_view text, std::string_view name) {
    const Tokens tokens = tokens_of(text);
    for (size_t place = 0; place < tokens.size(); ++place) {
        if (!is_word(without_quotes(tokens[place]), name)) continue;
        const size_t start = place - (place >= 2 && tokens[place - 1] == "." ? 2 : 0);
        if (start < 2 || !is_word(tokens[start - 2], "signed") || place + 1 == tokens.size() ||
            tokens[place + 1] != ")")
            return true;
    }
    return false;
}

}  // namespace furrow::query::sql
