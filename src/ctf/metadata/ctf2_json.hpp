#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "ctf/limits.hpp"
#include "ctf/metadata/metadata.hpp"
#include "text/printable.hpp"

// Checked access to the JSON of CTF 2 metadata. What is missing or of the wrong type is an Error.
namespace furrow::ctf::ctf2_json {

// Its objects are sorted by key, so labels come in the order of their names, as in Babeltrace.
using Json = nlohmann::json;

[[noreturn]] inline void refuse(std::string_view property, std::string_view kind) {
    throw Error(fmt::format("{} must be {}", text::in_quotes(property), kind));
}

template <size_t count>
size_t position_in(const std::array<std::string_view, count>& names, const std::string& name,
                   std::string_view what) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw Error(fmt::format("unknown {} {}", what, text::in_quotes(name)));
    return static_cast<size_t>(found - names.begin());
}

inline int64_t to_signed(const Json& json, std::string_view property) {
    if (!json.is_number_integer() || (json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX)) {
        refuse(property, "a signed integer of at most 64 bits");
    }
    return json.get<int64_t>();
}

/// A JSON object whose properties are ticked off as they are read, so that unknown ones can be refused.
class Object {
public:
    Object(const Json& json, std::string_view what) : json_(json) {
        if (!json.is_object()) refuse(what, "an object");
    }

    const Json* find(const char* name) {
        const auto found = json_.find(name);
        if (found == json_.end()) return nullptr;
        known_.emplace_back(name);
        return &*found;
    }

    const Json& require(const char* name) {
        const Json* json = find(name);
        if (json == nullptr) throw Error("the property " + text::in_quotes(name) + " is missing");
        return *json;
    }

    /// Null if it is missing.
    const Json* find(const char* name, Json::value_t type, std::string_view kind) {
        const Json* json = find(name);
        if (json != nullptr && json->type() != type) refuse(name, kind);
        return json;
    }

    const Json* list(const char* name) { return find(name, Json::value_t::array, "an array"); }
    const Json* object(const char* name) { return find(name, Json::value_t::object, "an object"); }

    uint64_t number(const char* name, std::optional<uint64_t> otherwise = {}) {
        if (!otherwise) require(name);
        const Json* json = find(name, Json::value_t::number_unsigned, "an integer, 0 or more");
        return json != nullptr ? json->get<uint64_t>() : *otherwise;
    }

    std::string text(const char* name, const char* otherwise = nullptr) {
        if (otherwise == nullptr) require(name);
        const Json* json = find(name, Json::value_t::string, "a string");
        return json != nullptr ? json->get<std::string>() : otherwise;
    }

    uint32_t alignment(const char* name) {
        const uint64_t bits = number(name, 1);
        if (!std::has_single_bit(bits) || bits > limits::alignment)
            refuse(name, fmt::format("a power of two up to {}", limits::alignment));
        return static_cast<uint32_t>(bits);
    }

    void skip_identity() {
        for (const char* name : {"namespace", "name", "uid"}) text(name, "");
    }

    void finish() {
        object("attributes");
        if (const Json* extensions = object("extensions"); extensions != nullptr && !extensions->empty()) {
            throw Error("the extension " + text::in_quotes(extensions->begin().key()) + " is not supported");
        }
        for (auto entry = json_.begin(); entry != json_.end(); ++entry) {
            if (std::find(known_.begin(), known_.end(), entry.key()) == known_.end())
                throw Error("unknown property " + text::in_quotes(entry.key()));
        }
    }

private:
    const Json& json_;
    std::vector<std::string_view> known_;
};

/// Refuses deep nesting and great length before they cost anything, and forgives a comma after a last
/// element.
inline Json parse_json(std::string_view fragment) {
    std::string text(fragment);
    size_t depth = 0;
    size_t tokens = 0;
    bool in_string = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '"') in_string = !in_string;
        if (letter == '\\') ++at;
        if (in_string) continue;
        if (letter == ',' || letter == ':' || letter == '[' || letter == '{') check_tokens(++tokens);
        // One level of types is up to three of JSON.
        if (letter == '[' || letter == '{') check_nesting(++depth / 4);
        if ((letter != ']' && letter != '}') || depth == 0) continue;
        --depth;
        if (char& last = text[text.find_last_not_of(" \t\r\n", at - 1)]; last == ',') last = ' ';
    }
    try {
        return Json::parse(text);
    } catch (const Json::exception& error) {
        // What comes before is the library's own code, and a place counted from the fragment's start.
        const std::string_view message = error.what();
        const size_t cause = message.find(": ");
        throw Error("invalid JSON: " +
                    text::printable(message.substr(cause == std::string_view::npos ? 0 : cause + 2, 200)));
    }
}

}  // namespace furrow::ctf::ctf2_json
