#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>

#include "export/perfetto_schema.hpp"

namespace furrow::exports::perfetto {

/// `text`, with U+FFFD for each byte that is not UTF-8. `scratch` holds it if it had any.
std::string_view as_utf8(std::string_view text, std::string& scratch);

/// Gives each string an id, and gathers the definitions that the next packet must carry.
class Interner {
public:
    uint64_t id_of(InternedData table, std::string_view text);
    uint64_t id_of_location(std::string_view file, std::string_view function, uint32_t line);

    /// An InternedData message of what is new. Whoever writes it clears it.
    std::string& definitions() { return definitions_; }
    /// Whether it is time to start afresh, so that ever new names do not take ever more memory.
    bool is_full() const { return bytes_ > (16 << 20); }

private:
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void;
    };
    using Table = std::unordered_map<std::string, uint64_t, Hash, std::equal_to<>>;

    /// Also says whether the id is new.
    std::pair<uint64_t, bool> find(InternedData table, std::string_view key);

    std::array<Table, 5> tables_;
    std::string definitions_;
    std::string key_;
    std::string scratch_;
    size_t bytes_ = 0;
};

}  // namespace furrow::exports::perfetto
