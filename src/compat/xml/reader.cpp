#include "compat/xml/reader.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::xml {
namespace {

constexpr const char* white_space = " \t\r\n";

size_t offset_of(pugi::xml_node node) {
    return static_cast<size_t>(std::max<ptrdiff_t>(node.offset_debug(), 0));
}

bool is_text(pugi::xml_node node) {
    return node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata;
}

bool is_blank(std::string_view text) { return text.find_first_not_of(white_space) == std::string_view::npos; }

bool is_character(uint32_t code) {
    return code == '\t' || code == '\n' || code == '\r' || (code >= 0x20 && code < 0xD800) ||
           (code >= 0xE000 && code < 0xFFFE) || (code >= 0x10000 && code < 0x110000);
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
    Number number = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
    return error == std::errc() && rest == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Whether `name`, the text between '&' and ';', is a valid reference.
bool is_reference(std::string_view name) {
    if (!name.starts_with('#'))
        return name == "amp" || name == "lt" || name == "gt" || name == "quot" || name == "apos";
    const bool is_hexadecimal = name.starts_with("#x");
    return is_character(
        parse_number<uint32_t>(name.substr(is_hexadecimal ? 2 : 1), is_hexadecimal ? 16 : 10).value_or(0));
}

/// In the document's order, without recursion.
pugi::xml_node next_node(pugi::xml_node node) {
    if (node.first_child()) return node.first_child();
    while (node && !node.next_sibling()) node = node.parent();
    return node.next_sibling();
}

const char* iconv_name(pugi::xml_encoding encoding) {
    switch (encoding) {
        case pugi::encoding_utf16_le: return "UTF-16LE";
        case pugi::encoding_utf16_be: return "UTF-16BE";
        case pugi::encoding_utf32_le: return "UTF-32LE";
        case pugi::encoding_utf32_be: return "UTF-32BE";
        case pugi::encoding_latin1: return "ISO-8859-1";
        default: return nullptr;
    }
}

}  // namespace

Source::Source(std::string name, std::string bytes) : name_(std::move(name)), bytes_(std::move(bytes)) {
    convert_to_utf8();
    check_characters();
    // As a fragment, or the parser drops what stands outside the root.
    constexpr unsigned options = pugi::parse_cdata | pugi::parse_pi | pugi::parse_fragment;
    parse(options);
    check_what_the_parser_allows();
    parse(options | pugi::parse_escapes | pugi::parse_eol | pugi::parse_ws_pcdata);
}

std::string Source::place(size_t offset) const {
    size_t line = 1;
    for (size_t at = 0; at < std::min(offset, bytes_.size()); ++at)
        line += bytes_[at] == '\n' || (bytes_[at] == '\r' && bytes_[at + 1] != '\n') ? 1 : 0;
    return fmt::format("{}:{}", name_, line);
}

void Source::fail(size_t offset, const std::string& cause) const {
    throw Error(place(offset) + ": " + cause, ErrorCode::invalid_file);
}

/// The parser could convert too, but its error offsets would then refer to its own copy.
void Source::convert_to_utf8() {
    constexpr size_t declaration_size = 256;
    const char* encoding =
        iconv_name(document_.load_buffer(bytes_.data(), std::min(bytes_.size(), declaration_size)).encoding);
    if (encoding == nullptr) return;
    std::string converted(bytes_.size() * 2, '\0');
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<intptr_t>(converter) == -1)
        fail(0, fmt::format("this system cannot read {}", encoding));
    char* input = bytes_.data();
    char* output = converted.data();
    size_t input_left = bytes_.size();
    size_t capacity = converted.size();
    iconv(converter, &input, &input_left, &output, &capacity);
    iconv_close(converter);
    bytes_ = converted.substr(0, converted.size() - capacity);
    if (input_left != 0) fail(bytes_.size(), fmt::format("the text is not {}", encoding));
}

void Source::check_characters() const {
    for (size_t at = 0, length = 0; at < bytes_.size(); at += length) {
        const auto byte = static_cast<unsigned char>(bytes_[at]);
        length = byte < 0x80 ? 1 : text::utf8_length(std::string_view(bytes_).substr(at));
        if (length == 0) fail(at, fmt::format("the byte 0x{:02X} is not UTF-8", byte));
        if (!is_character(byte))
            fail(at, fmt::format("XML cannot hold the control character 0x{:02X}", byte));
    }
}

void Source::parse(unsigned options) {
    const pugi::xml_parse_result result =
        document_.load_buffer(bytes_.data(), bytes_.size(), options, pugi::encoding_utf8);
    if (result) return;
    std::string cause = result.description();
    cause[0] = static_cast<char>(std::tolower(cause[0]));
    const auto offset = static_cast<size_t>(result.offset);
    if (result.status == pugi::status_end_element_mismatch) {
        const size_t start = bytes_.rfind("</", offset);
        const size_t end = bytes_.find('>', std::min(start, bytes_.size()));
        cause =
            start == std::string::npos || end < offset || end == std::string::npos
                ? "the file ends before its elements are closed"
                : text::in_quotes(bytes_.substr(start, end + 1 - start)) + " does not close the open element";
    }
    fail(offset, "malformed XML: " + cause);
}

void Source::check_references(size_t offset, std::string_view text) const {
    for (size_t at = text.find('&'); at != std::string_view::npos; at = text.find('&', at + 1)) {
        const size_t end = text.find(';', at);
        if (end == std::string_view::npos || !is_reference(text.substr(at + 1, end - at - 1)))
            fail(offset + at, "malformed XML: this '&' starts no reference that XML knows; write '&amp;'");
    }
}

void Source::check_what_the_parser_allows() const {
    if (!document_.document_element()) fail(0, "malformed XML: the file holds no element");
    for (pugi::xml_node node = document_.first_child(); node; node = next_node(node)) {
        const std::string_view value = node.value();
        if (node.parent() == document_ && node != document_.document_element() &&
            node.type() != pugi::node_pi)
            fail(offset_of(node) + (is_blank(value) ? 0 : value.find_first_not_of(white_space)),
                 "malformed XML: this stands outside the root element");
        if (node.type() == pugi::node_pcdata) check_references(offset_of(node), value);
        std::set<std::string_view> names;
        for (const pugi::xml_attribute attribute : node.attributes()) {
            if (!names.insert(attribute.name()).second)
                fail(offset_of(node),
                     "malformed XML: two attributes are named " + text::in_quotes(attribute.name()));
            check_references(offset_of(node), attribute.value());
        }
    }
}

std::string Node::tag() const { return is_instruction() ? "<?" + name() + "?>" : "<" + name() + ">"; }

std::string Node::place() const { return source_->place(offset_of(node_)); }

void Node::fail(const std::string& cause) const { source_->fail(offset_of(node_), cause); }

std::vector<Node> Node::items(const std::vector<std::string>& names, std::string_view target) const {
    std::vector<Node> found;
    for (const pugi::xml_node child : node_) {
        const Node item(*source_, child);
        if (is_text(child) && !is_blank(child.value()))
            fail(tag() + " cannot hold the text " + text::in_quotes(child.value()));
        if (item.is_instruction() && child.name() == target) found.push_back(item);
        if (child.type() != pugi::node_element) continue;
        if (std::ranges::find(names, child.name()) == names.end())
            item.fail(tag() + " cannot hold the element " + text::in_quotes(child.name()) +
                      text::suggestion(child.name(), names));
        found.push_back(item);
    }
    return found;
}

void Node::expect(const std::vector<std::string>& names) const {
    std::set<std::string> seen;
    for (const Node& item : items(names)) {
        if (!seen.insert(item.name()).second) item.fail(tag() + " has a second " + item.tag());
    }
}

std::optional<Node> Node::find(const char* name) const {
    for (const pugi::xml_node child : node_.children(name)) {
        if (child.type() == pugi::node_element) return Node(*source_, child);
    }
    return std::nullopt;
}

Node Node::operator[](const char* name) const {
    if (const std::optional<Node> found = find(name)) return *found;
    fail(fmt::format("{} lacks <{}>", tag(), name));
}

Node Node::one_of(const std::vector<std::string>& names) const {
    const std::vector<Node> found = items(names);
    if (found.size() == 1) return found[0];
    std::string list;
    for (const std::string& each : names) list += (list.empty() ? "<" : " or <") + each + ">";
    fail(tag() + " must hold one element: " + list);
}

std::vector<Node> Node::instructions(std::string_view target) const {
    std::vector<Node> found;
    for (const pugi::xml_node child : node_) {
        if (child.type() == pugi::node_pi && child.name() == target) found.emplace_back(*source_, child);
    }
    return found;
}

std::string Node::text() const {
    std::string text = node_.value();
    for (const pugi::xml_node child : node_) {
        if (child.type() == pugi::node_element) Node(*source_, child).fail(tag() + " can hold only text");
        if (is_text(child)) text += child.value();
    }
    return text;
}

std::string Node::word() const {
    std::string word = text();
    word.erase(word.find_last_not_of(white_space) + 1);
    return word.erase(0, word.find_first_not_of(white_space));
}

uint64_t Node::number(uint64_t most) const {
    const std::string digits = word();
    const auto number = parse_number<uint64_t>(digits.substr(digits.starts_with('+') ? 1 : 0));
    if (number && *number <= most) return *number;
    fail(fmt::format("{}: {} is not a number from 0 to {}", tag(), text::in_quotes(digits), most));
}

int64_t Node::signed_number(int64_t least, int64_t most) const {
    const std::string digits = word();
    const auto number = parse_number<int64_t>(digits.substr(digits.starts_with('+') ? 1 : 0));
    if (number && *number >= least && *number <= most) return *number;
    fail(fmt::format("{}: {} is not a number from {} to {}", tag(), text::in_quotes(digits), least, most));
}

bool Node::boolean() const {
    constexpr const char* words[] = {"false", "true", "0", "1"};
    return choice(words) % 2 == 1;
}

size_t Node::choice(std::span<const char* const> words) const {
    const std::string given = word();
    std::string list;
    for (size_t index = 0; index < words.size(); ++index) {
        if (given == words[index]) return index;
        list += (list.empty() ? "" : ", ") + std::string(words[index]);
    }
    fail(fmt::format("{}: {} is not one of {}", tag(), text::in_quotes(given), list));
}

}  // namespace furrow::xml
