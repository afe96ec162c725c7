#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>

namespace pugi {
class xml_document;
struct xml_node_struct;
}  // namespace pugi

namespace furrow::xml {

/// `text` with `\xNN` in place of each byte that XML cannot hold, or that could steer a terminal.
std::string representable(std::string_view text);

/// Refers to an element of a Document, which must outlive it.
class Element {
public:
    /// A null element, which accepts all calls and keeps nothing.
    Element() = default;

    /// Appends an empty child, and returns the child.
    Element add(const char* name) const;

    /// Each appends a child that holds the value, and returns this element. Text is made representable().
    Element set(const char* name, std::string_view text) const;
    template <std::integral Number>
    Element set(const char* name, Number number) const {
        if constexpr (std::same_as<Number, bool>) {
            return set(name, number ? "true" : "false");
        } else {
            return set(name, std::to_string(number));
        }
    }

    /// The same, for a child with one attribute.
    void set_with(const char* name, const std::string& text, const char* attribute_name,
                  const char* value) const;

    Element attribute(const char* name, const char* value) const;
    /// Appends <?target text?>, which no schema restricts.
    void instruct(const char* target, const std::string& text) const;
    void remove_children() const;

private:
    friend class Document;
    explicit Element(pugi::xml_node_struct* node) noexcept : node_(node) {}

    pugi::xml_node_struct* node_ = nullptr;
};

class Document {
public:
    explicit Document(const char* root_name);
    ~Document();

    Element root() const;

    enum class Layout { one_line, indented };
    /// UTF-8, with a declaration and a final line feed.
    std::string text(Layout layout) const;

private:
    std::unique_ptr<pugi::xml_document> document_;
};

}  // namespace furrow::xml
