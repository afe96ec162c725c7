#include "cli/commands.hpp"
#include "cli/sessions/map_channels.hpp"
#include "text/printable.hpp"

namespace furrow::cli {
namespace {

/// The tables, columns and values are those of lttng-export-maps(1).
constexpr const char* maps_schema = R"(BEGIN;
CREATE TABLE channels (id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL);
CREATE TABLE groups (id INTEGER PRIMARY KEY, channel_id INTEGER NOT NULL REFERENCES channels, type TEXT NOT NULL,
    owner_id INTEGER, owner_name TEXT, value_type TEXT NOT NULL);
CREATE TABLE keys (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE entries (group_id INTEGER NOT NULL REFERENCES groups, part_id INTEGER,
    key_id INTEGER NOT NULL REFERENCES keys, value INTEGER NOT NULL, has_overflow INTEGER NOT NULL);
CREATE VIEW vmap (channel_name, channel_type, group_type, owner_id, owner_name, value_type, part_id, key, value, has_overflow) AS
    SELECT channels.name, channels.type, groups.type, owner_id, owner_name, value_type, part_id, keys.name, value, has_overflow
    FROM channels, groups, keys, entries
    WHERE channels.id = channel_id AND groups.id = group_id AND keys.id = key_id;
)";

/// Text that could steer a terminal, or SQLite's shell, is written as its bytes.
std::string sql_text(std::string_view text) {
    const bool is_plain = text::printable(text) == text;
    std::string literal = is_plain ? "'" : "CAST(X'";
    for (const char letter : text)
        literal += is_plain ? std::string(letter == '\'' ? 2 : 1, letter)
                            : fmt::format("{:02X}", static_cast<uint8_t>(letter));
    return literal + (is_plain ? "'" : "' AS TEXT)");
}

}  // namespace

int run_export_maps(Arguments arguments) {
    SessionChoice chosen;
    std::optional<size_t> format;
    Options options(
        "export-maps",
        "Print all of a session's counters as a script for SQLite. Its view vmap has a row for each.",
        "  furrow export-maps > counters.sql");
    chosen.add_option(options);
    options.choice("-f,--format", "FORMAT", format, {"sqlite"}, "sqlite, which is the only one");
    options.parse(arguments);

    const MapValues values = MapValues::of(chosen);
    std::fputs(maps_schema, stdout);
    for (size_t map = 0; map < values.channels.size(); ++map)
        fmt::print("INSERT INTO channels VALUES ({}, {}, 'user');\n", map,
                   sql_text(values.channels[map].name));
    std::map<std::string, size_t> keys;
    for (size_t number = 0; number < values.groups.size(); ++number) {
        constexpr const char* types[] = {"user-per-user", "user-per-process", "shared"};
        const control::CounterGroup& group = values.groups[number];
        const session::MapChannel& channel = values.channels[group.map];
        const bool is_shared = group.owner == control::CounterGroup::Owner::shared;
        fmt::print("INSERT INTO groups VALUES ({}, {}, '{}', {}, {}, 'signed-int-{}');\n", number, group.map,
                   types[static_cast<size_t>(group.owner)],
                   is_shared ? "NULL" : std::to_string(group.owner_id),
                   group.owner_name.empty() ? "NULL" : sql_text(group.owner_name),
                   channel.value_type == session::MapChannel::ValueType::int32 ? 32 : 64);
        for (const auto& [key, counts] : group.counts) {
            const auto [known, is_new] = keys.try_emplace(key, keys.size());
            if (is_new) fmt::print("INSERT INTO keys VALUES ({}, {});\n", known->second, sql_text(key));
            for (size_t cpu = 0; cpu < counts.size(); ++cpu) {
                const ShownCount shown = ShownCount::of(counts[cpu], channel);
                fmt::print("INSERT INTO entries VALUES ({}, {}, {}, {}, {:d});\n", number,
                           is_shared ? "NULL" : std::to_string(cpu), known->second, shown.value,
                           shown.has_overflowed);
            }
        }
    }
    std::fputs("COMMIT;\n", stdout);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw SystemError("cannot write the counters");
    return 0;
}

}  // namespace furrow::cli
