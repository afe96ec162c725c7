#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "ctf/metadata/trace_builder.hpp"
#include "ctf/metadata/tsdl_lexer.hpp"

namespace furrow::ctf {

/// A type as TSDL declares it: its names keep their underscores, and its locations are paths as written.
struct TsdlType {
    FieldClass field;
    /// An array of these is a string.
    bool is_character = false;
    /// The clock that its integers are mapped to, if any are.
    std::string clock = {};
    /// How many levels of types it has within it.
    size_t height = 0;
};

/// Parses TSDL's types, and keeps the names that declarations give them.
class TsdlTypeParser {
public:
    TsdlTypeParser(TsdlLexer& lexer, TraceBuilder& builder) : lexer_(lexer), builder_(builder), scopes_(1) {}

    /// What `native` means.
    void set_byte_order(ByteOrder order) { byte_order_ = order; }

    /// Names declared while one exists are forgotten with it.
    class NameScope {
    public:
        explicit NameScope(TsdlTypeParser& parser) : parser_(parser) { parser_.scopes_.emplace_back(); }
        NameScope(const NameScope&) = delete;
        ~NameScope() { parser_.scopes_.pop_back(); }

    private:
        TsdlTypeParser& parser_;
    };

    /// Takes a typedef, a typealias, or a named structure, variant or enumeration, if one comes next.
    bool take_declaration();
    /// A type with no declarator after it.
    TsdlType type() { return specifier(false); }

private:
    using AttributeHandler = std::function<void(const std::string&, const TsdlValue&)>;

    bool take_alias();
    TsdlType specifier(bool before_declarator);
    std::string type_name(bool before_declarator);
    std::pair<std::string, TsdlType> declarator(TsdlType type);
    TsdlType subscripts(TsdlType type);
    TsdlType array_of(TsdlType element, const TsdlValue& length);

    void attributes(const AttributeHandler& handle);
    TsdlType integer();
    TsdlType real();
    TsdlType string();
    TsdlType enumeration();
    void enumerators(FieldClass& type);
    TsdlType structure();
    TsdlType variant();
    TsdlType body(Kind kind);

    void define(const std::string& name, const TsdlType& type);
    TsdlType look_up(const std::string& name);
    ByteOrder byte_order(const TsdlValue& value) const;

    TsdlLexer& lexer_;
    TraceBuilder& builder_;
    ByteOrder byte_order_ = ByteOrder::little;
    std::vector<std::map<std::string, TsdlType>> scopes_;
    size_t depth_ = 0;
};

/// Notes an attribute of a block, and throws an Error if it has been given before.
void note_attribute(std::set<std::string>& seen, const std::string& name);

/// Sets `clock` to `other`, unless that is empty. Throws an Error if they name two clocks.
void merge_clock(std::string& clock, const std::string& other);

}  // namespace furrow::ctf
