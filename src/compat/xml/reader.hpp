#pragma once

#include <optional>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <vector>

#include "os/error.hpp"

// XML that somebody may have written by hand.
namespace furrow::xml {

class Source;

/// An element of a Source, which must outlive it. If the element does not fit, each method throws an Error
/// whose text is "FILE:LINE: cause".
class Node {
public:
    Node(const Source& source, pugi::xml_node node) noexcept : source_(&source), node_(node) {}

    std::string name() const { return node_.name(); }
    /// "FILE:LINE".
    std::string place() const;
    [[noreturn]] void fail(const std::string& cause) const;

    /// Throws unless the element holds no text, and only children with these names, each at most once.
    void expect(const std::vector<std::string>& names) const;
    std::optional<Node> find(const char* name) const;
    Node operator[](const char* name) const;
    /// Returns the child elements, which must have one of `names`, and the instructions for `target`.
    std::vector<Node> items(const std::vector<std::string>& names, std::string_view target = {}) const;
    /// Returns the only child element, which must have one of `names`.
    Node one_of(const std::vector<std::string>& names) const;

    bool is_instruction() const { return node_.type() == pugi::node_pi; }
    std::vector<Node> instructions(std::string_view target) const;

    /// The text of an element that has no child elements, or of an instruction.
    std::string text() const;
    /// text() without the white space around it.
    std::string word() const;
    uint64_t number(uint64_t most = UINT64_MAX) const;
    int64_t signed_number(int64_t least, int64_t most) const;
    bool boolean() const;
    /// The place of word() in `words`.
    size_t choice(std::span<const char* const> words) const;

    /// Runs `action`, and gives any Error that it throws this element's place.
    template <typename Action>
    auto blame(Action action) const {
        try {
            return action();
        } catch (const Error& error) {
            if (error.code() == ErrorCode::invalid_file) throw;
            fail(error.what());
        }
    }

private:
    std::string tag() const;

    const Source* source_;
    pugi::xml_node node_;
};

/// A well-formed document in UTF-8, UTF-16, UTF-32 or Latin-1. It defines no entities, and refers to no file.
class Source {
public:
    /// `name` serves in messages. Throws an Error if the bytes are no XML.
    Source(std::string name, std::string bytes);

    Node root() const { return {*this, document_.document_element()}; }
    std::string place(size_t offset) const;
    [[noreturn]] void fail(size_t offset, const std::string& cause) const;

private:
    void convert_to_utf8();
    void check_characters() const;
    void parse(unsigned options);
    void check_what_the_parser_allows() const;
    void check_references(size_t offset, std::string_view text) const;

    std::string name_;
    std::string bytes_;
    pugi::xml_document document_;
};

}  // namespace furrow::xml
