// The keys under which sessions and triggers are stored. Files of earlier releases have them, so a member
// that is renamed keeps its key.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "control/mailbox.hpp"
#include "session/model/codec.hpp"
#include "triggers/model/trigger.hpp"

namespace furrow::session {
namespace {

/// Each value differs from its member's default, so a key that is not read, or not written, shows.
template <typename Structure>
void expect_kept(const std::string& stored) {
    const nlohmann::json again = nlohmann::json::parse(encode(decode<Structure>(stored)));
    const nlohmann::json wanted = nlohmann::json::parse(stored).flatten();
    for (const auto& [path, value] : wanted.items())
        EXPECT_EQ(again.flatten().value(path, nlohmann::json()), value) << path;
}

const std::string stored_rule =
    R"({"pattern": "a:*", "exclusions": ["a:b"], "most_severe": 1, "least_severe": 2,
    "filter": "x", "enabled": false, "logger": {"pattern": "l", "test": 1, "level": 20, "filter": "y"}})";
const std::string stored_output = R"({"id": 1, "name": "n", "folder": "/f", "most_bytes": 2})";

TEST(StoredKeys, Definition) {
    expect_kept<Definition>(R"({"identity": 1, "clock": 1, "cpus": 2, "scheme": 1, "is_held": true,
        "is_trigger": true, "has_started": true, "rotation": {"microseconds": 3, "bytes": 4},
        "archives": {"max_count": 12, "max_bytes": 13, "packs": true},
        "trackers": [{"allows_all": false, "allowed": [{"number": 5, "text": "5"}]}, {"allows_all": false},
                     {"allows_all": false}],
        "channels": [{"name": "c", "enabled": false, "overwrite": true, "subbuffer_size": 4096,
            "subbuffer_count": 8, "patience": 6, "switch_timer": 7, "read_timer": 8, "monitor_timer": 9,
            "file_size": 10, "file_count": 11, "contexts": ["vpid"], "sealed": true, "rules": [)" +
                            stored_rule + "]}]}");
}

TEST(StoredKeys, Settings) {
    expect_kept<Settings>(R"({"trace": {"name": "s", "format": 1, "identity": 1, "host": "h", "created": "c",
        "boot_id": "b", "start_time": 2, "epoch_offset": 3, "namespace_offset": 4,
        "plug_in": {"frequency": 5, "name": "n", "description": "d", "uuid": "u"}},
        "takes_snapshots": true, "output": "/o", "live_timer": 6, "snapshot_outputs_added": 7,
        "snapshot_output": )" +
                          stored_output + "}");
}

TEST(StoredKeys, Messages) {
    expect_kept<control::Request>(
        R"({"kind": 8, "name": "n", "most_bytes": 1, "rings_doorbells": true, "serial": 2})");
    expect_kept<control::Reply>(R"({"serial": 1, "is_done": true, "error": "e", "folder": "/f", "number": 2,
        "epoch_offset": 3, "tallies": [{"kept": 4, "bytes": 5, "losses": [1, 2, 3, 4, 5, 6, 7, 8]}],
        "findings": {"warnings": ["w"], "losses": ["l"], "failures": ["f"]}})");
}

TEST(StoredKeys, Triggers) {
    expect_kept<triggers::Trigger>(R"({"name": "t", "captures": ["x"], "rule": )" + stored_rule +
                                   R"(, "actions": [{"kind": 4, "rate": {"count": 2, "is_once": true},
        "session": "s", "snapshot": )" +
                                   stored_output + "}]}");
    expect_kept<triggers::TriggerCounts>(R"({"matches": 1, "notifications": 2, "warnings": ["w"],
        "actions": [{"done": 3, "failed": 4, "skipped": 5, "last_failure": "f"}]})");
    expect_kept<triggers::Notification>(
        R"({"serial": 1, "time": 2, "event": "e", "captures": [{"name": "n", "form": 2, "value": "v"}]})");
}

TEST(StoredKeys, AMissingMemberHasItsDefault) { EXPECT_EQ(decode<Channel>("{}").monitor_timer, 1'000'000U); }

}  // namespace
}  // namespace furrow::session
