#include "compat/xml/writer.hpp"

#include <fmt/core.h>

#include <pugixml.hpp>

#include "text/printable.hpp"

namespace furrow::xml {

std::string representable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string_view letter = text.substr(0, std::max<size_t>(text::utf8_length(text), 1));
        if (letter == "\t" || letter == "\n") {
            result += letter;
        } else if (letter == "\xEF\xBF\xBE" || letter == "\xEF\xBF\xBF") {
            for (const unsigned char byte : letter) result += fmt::format("\\x{:02x}", byte);
        } else {
            result += text::printable(letter);
        }
        text.remove_prefix(letter.size());
    }
    return result;
}

Element Element::add(const char* name) const {
    return Element(pugi::xml_node(node_).append_child(name).internal_object());
}

Element Element::set(const char* name, std::string_view text) const {
    if (node_ != nullptr) pugi::xml_node(node_).append_child(name).text().set(representable(text).c_str());
    return *this;
}

void Element::set_with(const char* name, const std::string& text, const char* attribute_name,
                       const char* value) const {
    set(name, text);
    Element(pugi::xml_node(node_).last_child().internal_object()).attribute(attribute_name, value);
}

Element Element::attribute(const char* name, const char* value) const {
    pugi::xml_node(node_).append_attribute(name).set_value(value);
    return *this;
}

void Element::instruct(const char* target, const std::string& text) const {
    pugi::xml_node instruction = pugi::xml_node(node_).append_child(pugi::node_pi);
    instruction.set_name(target);
    instruction.set_value(text.c_str());
}

void Element::remove_children() const { pugi::xml_node(node_).remove_children(); }

Document::Document(const char* root_name) : document_(std::make_unique<pugi::xml_document>()) {
    document_->append_child(root_name);
}

Document::~Document() = default;

Element Document::root() const { return Element(document_->document_element().internal_object()); }

std::string Document::text(Layout layout) const {
    struct Appender : pugi::xml_writer {
        std::string bytes = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
        void write(const void* data, size_t size) override {
            bytes.append(static_cast<const char*>(data), size);
        }
    } appender;
    document_->document_element().print(appender, "\t",
                                        layout == Layout::indented ? pugi::format_indent : pugi::format_raw);
    if (!appender.bytes.ends_with('\n')) appender.bytes += '\n';
    return appender.bytes;
}

}  // namespace furrow::xml
