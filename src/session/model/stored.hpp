#pragma once

#include <nlohmann/json.hpp>

#include "session/model/codec.hpp"
#include "session/model/definition.hpp"
#include "session/model/settings.hpp"

// For the few source files that define encode() and decode() for their layer's structures. The keys are part
// of a released format, which tests/unit/stored_keys_test.cpp pins.

/// Stores each of these members under its own name.
#define FURROW_STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

/// Stores the members under the keys that the structure's visit_members() gives them.
#define FURROW_STORED_BY_KEYS(Structure)                                                                  \
    inline void to_json(nlohmann::json& stored, Structure value) {                                        \
        visit_members(value, [&](const char* key, const auto& member) { stored[key] = member; });         \
    }                                                                                                     \
    inline void from_json(const nlohmann::json& stored, Structure& value) {                               \
        visit_members(value, [&](const char* key, auto& member) { member = stored.value(key, member); }); \
    }

/// Defines encode() and decode() for a structure. It stands outside any namespace.
#define FURROW_CODED(Structure)                                     \
    template std::string furrow::session::encode(const Structure&); \
    template Structure furrow::session::decode(std::string_view)

namespace furrow::session {

FURROW_STORED(LoggerChoice, pattern, test, level, filter, domain)
FURROW_STORED(Rule, pattern, exclusions, most_severe, least_severe, filter, enabled, logger)

template <typename Visit>
void visit_members(SnapshotOutput& output, Visit visit) {
    visit("id", output.id);
    visit("name", output.name);
    visit("folder", output.folder);
    visit("most_bytes", output.max_bytes);
}
FURROW_STORED_BY_KEYS(SnapshotOutput)

std::string encode_json(nlohmann::json value);
/// Throws an Error if the bytes are no JSON, or `take` finds a value of the wrong type.
void decode_json(std::string_view bytes, const std::function<void(const nlohmann::json&)>& take);

template <typename Structure>
std::string encode(const Structure& structure) {
    return encode_json(structure);
}

template <typename Structure>
Structure decode(std::string_view bytes) {
    Structure structure{};
    decode_json(bytes, [&](const nlohmann::json& value) { value.get_to(structure); });
    return structure;
}

}  // namespace furrow::session
