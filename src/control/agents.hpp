#pragma once

#include <optional>

#include "os/directory.hpp"
#include "session/model/definition.hpp"

// What commands need of the server that LTTng's Java agents connect to. A run directory has at most one.
namespace furrow::control {

/// In the run directory: the server holds this file's lock. One with a process of its own has its id there.
inline constexpr const char* agent_lock_file = "agents";
/// In the buffers folder of an inquiry: the server's answer.
inline constexpr const char* loggers_file = "loggers";

struct LoggerList {
    int32_t process = 0;
    session::Domain domain = session::Domain::jul;
    std::vector<std::string> names = {};
};

bool has_java_rules(const session::Definition& definition);
/// Whether one of the run directory's sessions or triggers has some.
bool has_java_rules(const os::Directory& run_directory);

/// Starts the server unless it runs. Returns whether it has. Throws if it cannot.
bool start_agent_server(const os::Directory& run_directory, std::optional<uint16_t> port = std::nullopt);

/// Ends the server's process, if there is one, and waits for that.
void stop_agent_server(const os::Directory& run_directory);

/// Starts it if need be, and waits for the agents of running programs, which try to connect every three
/// seconds. Returns a warning if there is no server.
std::vector<std::string> reach_agents(const os::Directory& run_directory);

/// The definitions in the folder's sessions and triggers. What is damaged or of another version is left out.
struct FoundDefinition {
    std::filesystem::path folder;
    session::Definition definition;
    bool is_recording;
};
std::optional<FoundDefinition> find_definition(const std::filesystem::path& session);
std::vector<FoundDefinition> find_definitions(const os::Directory& run_directory);

}  // namespace furrow::control
