#include "patching/probes.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "io/byte_reader.hpp"

namespace furrow::patching {
namespace {

using namespace std::string_view_literals;

/// Takes what comes before the first of the `ends`.
std::string_view take_until(std::string_view& text, std::string_view ends) {
    const std::string_view front = text.substr(0, text.find_first_of(ends));
    text.remove_prefix(front.size());
    return front;
}

bool skip(std::string_view& text, std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
}

/// Spaces part them, but clang also writes some within brackets.
std::vector<std::string> split_arguments(std::string_view text) {
    std::vector<std::string> arguments(1);
    int depth = 0;
    for (const char letter : text) {
        depth += int(letter == '(' || letter == '[') - int(letter == ')' || letter == ']');
        if (letter != ' ') arguments.back() += letter;
        if (letter == ' ' && depth <= 0 && !arguments.back().empty()) arguments.emplace_back();
    }
    if (arguments.back().empty()) arguments.pop_back();
    return arguments;
}

std::optional<uint64_t> read_number(std::string_view text) {
    const int base = skip(text, "0x") ? 16 : 10;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// A sum of numbers and at most one symbol.
bool read_sum(std::string_view text, const SymbolLookup& address_of, Operand& operand) {
    uint64_t sum = 0;
    while (!text.empty()) {
        const bool is_negative = skip(text, "-");
        if (!is_negative) skip(text, "+");
        const std::string_view term = take_until(text, "+-");
        std::optional<uint64_t> value = read_number(term);
        if (!value) {
            value = term.empty() ? 0 : address_of(term);
            if (*value == 0 || is_negative || operand.is_linked_address) return false;
            operand.is_linked_address = true;
        }
        sum += is_negative ? -*value : *value;
    }
    operand.number = static_cast<int64_t>(sum);
    return true;
}

/// Of any part of a general register but its second byte.
uint8_t general_register(std::string_view name) {
    constexpr std::array<std::string_view, 8> words{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    constexpr std::array<std::string_view, 8> bytes{"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"};
    if (!skip(name, "%") || name.empty()) return Operand::no_register;
    for (size_t number = 0; number < words.size(); ++number) {
        const bool is_wide = (name[0] == 'r' || name[0] == 'e') && name.substr(1) == words[number];
        if (is_wide || name == words[number] || name == bytes[number]) return static_cast<uint8_t>(number);
    }
    if ("bwd"sv.find(name.back()) != name.npos) name.remove_suffix(1);
    const uint64_t number = skip(name, "r") ? read_number(name).value_or(0) : 0;
    return number >= 8 && number < 16 ? static_cast<uint8_t>(number) : Operand::no_register;
}

bool read_register(std::string_view name, Operand& operand) {
    if (skip(name, "%xmm")) {
        operand.place = Operand::in_vector;
        operand.base = static_cast<uint8_t>(std::min<uint64_t>(read_number(name).value_or(16), 16));
        return operand.base < 16;
    }
    const size_t high = name.size() == 3 && name[2] == 'h' ? "acdb"sv.find(name[1]) : name.npos;
    operand.place = high != name.npos ? Operand::in_high_byte : Operand::in_register;
    operand.base = high != name.npos ? static_cast<uint8_t>(high) : general_register(name);
    return operand.base != Operand::no_register;
}

/// OFFSET(BASE,INDEX,SCALE), of which any part may be missing.
bool read_address(std::string_view text, const SymbolLookup& address_of, Operand& operand) {
    operand.place = Operand::in_memory;
    if (text.empty() || !read_sum(take_until(text, "("), address_of, operand)) return false;
    if (!skip(text, "(")) return true;
    const std::string_view base = take_until(text, ",)");
    if (base == "%rip") return operand.is_linked_address && text == ")";
    operand.base = general_register(base);
    if (!base.empty() && operand.base == Operand::no_register) return false;
    if (skip(text, ",") && (operand.index = general_register(take_until(text, ",)"))) == Operand::no_register)
        return false;
    const uint64_t scale = skip(text, ",") ? read_number(take_until(text, ")")).value_or(0) : 1;
    operand.scale = static_cast<uint8_t>(scale);
    return std::has_single_bit(scale) && scale <= 8 && text == ")";
}

/// "8", "-4" or "8f".
bool read_type(std::string_view text, Operand& operand) {
    if (skip(text, "-")) operand.type = Operand::signed_integer;
    const uint64_t size = read_number(take_until(text, "f")).value_or(0);
    if (skip(text, "f")) operand.type = Operand::real;
    operand.size = static_cast<uint8_t>(size);
    return text.empty() && std::has_single_bit(size) && size <= 8 &&
           (operand.type != Operand::real || size >= 4);
}

}  // namespace

std::vector<Probe> parse_probe_notes(std::string_view section, uint64_t base) {
    constexpr uint64_t version = 3;
    std::vector<Probe> probes;
    for (io::ByteReader notes(section); !notes.is_at_end();) {
        const uint64_t owner_size = notes.take_number(4);
        const uint64_t content_size = notes.take_number(4);
        const uint64_t type = notes.take_number(4);
        const std::string_view owner = notes.take(owner_size);
        notes.take(-owner_size % 4);
        io::ByteReader content = notes.take_part(content_size);
        const uint64_t address = content.take_number(8);
        const uint64_t linked_base = content.take_number(8);
        const uint64_t semaphore = content.take_number(8);
        std::string_view texts = content.take(content.left());
        std::array<std::string_view, 3> parts;
        bool is_whole = !notes.has_failed() && !content.has_failed();
        for (std::string_view& part : parts) {
            part = take_until(texts, "\0"sv);
            is_whole = is_whole && skip(texts, "\0"sv);
        }
        notes.take(-content_size % 4);
        if (!is_whole || type != version || owner != "stapsdt\0"sv) continue;
        // prelink moves the sections, but not the addresses in notes.
        const uint64_t shift = base != 0 && linked_base != 0 ? base - linked_base : 0;
        probes.push_back({std::string(parts[0]) + ":" + std::string(parts[1]), address + shift,
                          semaphore != 0 ? semaphore + shift : 0, split_arguments(parts[2])});
    }
    return probes;
}

std::optional<Operand> parse_probe_argument(std::string_view text, const SymbolLookup& address_of) {
    Operand operand;
    if (text.find('@') != text.npos && (!read_type(take_until(text, "@"), operand) || !skip(text, "@")))
        return std::nullopt;
    const bool is_understood = skip(text, "$")         ? !text.empty() && read_sum(text, address_of, operand)
                               : text.starts_with('%') ? read_register(text, operand)
                                                       : read_address(text, address_of, operand);
    return is_understood ? std::optional(operand) : std::nullopt;
}

std::string type_name(const Operand& operand) {
    switch (operand.type) {
        case Operand::string: return "string";
        case Operand::pointer: return "pointer";
        case Operand::real: return operand.size == sizeof(float) ? "float" : "double";
        default:
            return (operand.type == Operand::signed_integer ? "int" : "uint") +
                   std::to_string(8 * operand.size);
    }
}

}  // namespace furrow::patching
