#include "control/agents.hpp"

#include "control/programs.hpp"
#include "os/clock.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "session/files/shared_files.hpp"
#include "session/model/stored.hpp"

namespace furrow::control {

FURROW_STORED(LoggerList, process, domain, names)

std::optional<FoundDefinition> find_definition(const std::filesystem::path& session) {
    try {
        const os::Directory folder(session);
        // Sequentially consistent: a command is in no hurry.
        return FoundDefinition{session, session::decompile(session::ConfigFile(folder).blob()),
                               session::StatusPage(folder, O_RDONLY)->recording.load() != 0};
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::vector<FoundDefinition> find_definitions(const os::Directory& run_directory) {
    std::vector<FoundDefinition> found;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(run_directory.path() / "sessions", error)) {
        if (auto one = find_definition(entry.path())) found.push_back(std::move(*one));
    }
    return found;
}

bool has_java_rules(const session::Definition& definition) {
    return std::ranges::any_of(definition.channels, [](const session::Channel& channel) {
        return std::ranges::any_of(channel.rules, [](const session::Rule& rule) {
            return session::facts_of(rule.domain()).is_java();
        });
    });
}

bool has_java_rules(const os::Directory& run_directory) {
    return std::ranges::any_of(find_definitions(run_directory),
                               [](const FoundDefinition& each) { return has_java_rules(each.definition); });
}

bool start_agent_server(const os::Directory& run_directory, std::optional<uint16_t> port) {
    if (const os::File lock = run_directory.open_if_present(agent_lock_file, O_RDONLY);
        lock && lock.is_locked())
        return false;
    const std::filesystem::path program = os::installation_prefix() / "bin" / "furrow";
    const std::string number = std::to_string(port.value_or(0));
    os::start_daemon([&] {
        unsetenv("LD_PRELOAD");
        execl(program.c_str(), "furrow", "agent-server", run_directory.path().c_str(), number.c_str(),
              nullptr);
        throw SystemError("cannot run " + program.string());
    });
    return true;
}

void stop_agent_server(const os::Directory& run_directory) {
    const os::File lock = run_directory.open_if_present(agent_lock_file, O_RDONLY);
    const pid_t process = lock && lock.is_locked() ? std::atoi(lock.read_all().c_str()) : 0;
    // The id may be of another PID namespace.
    std::error_code error;
    if (process <= 0 ||
        !std::filesystem::equivalent("/proc/" + std::to_string(process) + "/exe", "/proc/self/exe", error) ||
        kill(process, SIGTERM) != 0)
        return;
    for (int tries = 0; tries < 300 && lock.is_locked(); ++tries) os::sleep_for(10 * os::millisecond);
}

std::vector<std::string> reach_agents(const os::Directory& run_directory) {
    try {
        if (!start_agent_server(run_directory)) return {};
    } catch (const Error& error) {
        return {std::string("Java's loggers are not recorded: ") + error.what()};
    }
    for (const uint64_t deadline = os::monotonic_now() + 4 * os::second; os::monotonic_now() < deadline;
         os::sleep_for(100 * os::millisecond)) {
        const Survey survey = survey_programs();
        const auto has_answered = [&](const collector::Catalog& program) {
            return !program.has_java_events() ||
                   std::ranges::count(survey.loggers, program.process()->id, &LoggerList::process) != 0;
        };
        if (std::ranges::all_of(survey.programs, has_answered)) break;
    }
    return {};
}

}  // namespace furrow::control

FURROW_CODED(std::vector<furrow::control::LoggerList>);
