#include "control/programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "os/clock.hpp"
#include "os/process.hpp"
#include "os/step.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/session_folder.hpp"
#include "session/files/shared_files.hpp"
#include "session/files/store.hpp"
#include "session/files/versions.hpp"
#include "session/model/codec.hpp"
#include "shm/buffer_files.hpp"
#include "shm/doorbell.hpp"
#include "shm/run_directory.hpp"

namespace furrow::control {
namespace {

namespace fs = std::filesystem;

/// The wait is extended by this much for as long as more programs answer.
constexpr uint64_t timeout = os::second;
constexpr int max_extensions = 10;
constexpr size_t max_laggards = 4096;

struct Rung {
    os::Descriptor doorbell;
    uint32_t generation;
};

/// The other users' run directories. Root rings them all, since a program waits only at its user's doorbell.
std::vector<os::Directory> others_that_follow(const os::Directory& run_directory) {
    std::vector<os::Directory> found;
    if (geteuid() != 0 || shm::setting("FURROW_RUNDIR") != nullptr) return found;
    const shm::RunKey key = shm::RunKey::from_environment();
    const os::Directory parent(run_directory.path().parent_path());
    for (const std::string& name : parent.names()) {
        if (!name.starts_with("furrow-") || !name.ends_with(key.text) ||
            name == run_directory.path().filename())
            continue;
        try {
            found.push_back(parent.subdirectory(name));
        } catch (const SystemError&) {
            // Anyone can put anything there.
        }
    }
    return found;
}

/// A program whose doorbell has been deleted, as at a logout with RemoveIPC, hears no ring, and makes no
/// system call that would tell it so. This interrupts its listener's wait with the signal that glibc keeps
/// for set-id calls, and ignores if it comes from another process. Returns whether the process was such a
/// program.
bool interrupt_if_doorbell_is_deleted(pid_t process, const std::string& deleted_doorbell) {
    constexpr int set_id_signal = 33;
    const fs::path folder = "/proc/" + std::to_string(process);
    try {
        const std::string status = os::read_file(folder / "status");
        const size_t handlers = status.find("\nSigCgt:");
        if (handlers == std::string::npos ||
            (std::strtoull(&status[handlers + 8], nullptr, 16) >> (set_id_signal - 1) & 1U) == 0)
            return false;
        const std::optional<pid_t> listener = os::thread_named(process, shm::listener_name);
        return listener && os::read_file(folder / "maps").find(deleted_doorbell) != std::string::npos &&
               tgkill(process, *listener, set_id_signal) == 0;
    } catch (const SystemError&) {
        // It has ended, or is another user's.
        return false;
    }
}

/// Returns when those programs have made a new doorbell and looked at the sessions, or after a moment.
void call_programs_of_deleted_doorbell(const os::Directory& run_directory) {
    std::error_code error;
    const std::string deleted = fs::canonical(run_directory.path(), error) / "doorbell (deleted)";
    std::vector<pid_t> waiting;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc", error)) {
        if (const pid_t process = std::atoi(entry.path().filename().c_str()); process > 0)
            waiting.push_back(process);
    }
    for (const uint64_t deadline = os::monotonic_now() + timeout; os::monotonic_now() < deadline;
         os::sleep_for(5 * os::millisecond)) {
        std::erase_if(waiting,
                      [&](pid_t process) { return !interrupt_if_doorbell_is_deleted(process, deleted); });
        if (waiting.empty()) return;
    }
}

std::vector<Rung> ring_all(const os::Directory& run_directory) {
    os::raise_descriptor_limit();
    std::vector<Rung> rung;
    const auto ring = [&](const os::Directory& folder) {
        os::Descriptor doorbell = shm::open_doorbell(folder.descriptor(), O_RDWR);
        const std::optional<uint32_t> generation = doorbell ? shm::ring(doorbell.get()) : std::nullopt;
        if (generation) rung.push_back({std::move(doorbell), *generation});
        return generation.has_value();
    };
    // Programs make a missing one too, and then look at the sessions.
    session::require_version(run_directory, "doorbell", shm::Doorbell{}.file);
    const os::Descriptor own = shm::open_doorbell(run_directory.descriptor(), O_RDONLY);
    if (!own || shm::generation_of(own.get()) == 0U) call_programs_of_deleted_doorbell(run_directory);
    if (!ring(run_directory) && errno != ENOENT)
        os::fail_to("tell the running programs, through", run_directory.path(), "doorbell");
    for (const os::Directory& folder : others_that_follow(run_directory)) ring(folder);
    return rung;
}

std::set<pid_t> laggards_of(const std::vector<Rung>& rung) {
    std::set<pid_t> processes;
    for (const auto& [doorbell, generation] : rung) {
        std::optional<int64_t> byte = -1;
        for (size_t count = 0;
             count < max_laggards && (byte = shm::find_laggard(doorbell.get(), generation, *byte + 1));
             ++count)
            processes.insert(static_cast<pid_t>(*byte & ((1 << shm::process_id_bits) - 1)));
    }
    return processes;
}

/// `process` is an id in the program's own PID namespace, so here it may belong to an unrelated process.
std::string name_laggard(pid_t process) {
    const std::string folder = "/proc/" + std::to_string(process);
    std::string name = "in another container";
    try {
        if (os::read_file(folder + "/maps").find("/doorbell") != std::string::npos) {
            name = os::read_file(folder + "/comm");
            name.back() = ',';
            if (!os::thread_named(process, shm::listener_name))
                return fmt::format(
                    "process {} ({} sandboxed) does not answer; restart it to apply the change", process,
                    name);
            name += os::is_stopped(process) ? " stopped" : " busy";
        }
    } catch (const SystemError& error) {
        if (error.number() == EACCES) name = "another user's";
    }
    return fmt::format("process {} ({}) does not answer; it applies the change when it runs again", process,
                       name);
}

std::vector<std::string> wait_at(std::vector<Rung> waiting) {
    std::set<pid_t> laggards;
    for (int extension = 0; extension < max_extensions; ++extension) {
        const uint64_t deadline = os::monotonic_now() + timeout;
        for (uint64_t pause = 100 * os::microsecond; os::monotonic_now() < deadline;
             pause = std::min(pause * 2, 10 * os::millisecond)) {
            std::erase_if(waiting, [](const Rung& each) {
                return !shm::find_laggard(each.doorbell.get(), each.generation);
            });
            if (waiting.empty()) return {};
            os::sleep_for(pause);
        }
        const std::set<pid_t> former = std::exchange(laggards, laggards_of(waiting));
        for (const pid_t process : laggards) interrupt_if_doorbell_is_deleted(process, "/doorbell (deleted)");
        if (laggards == former || std::ranges::all_of(laggards, os::is_stopped)) break;
    }
    constexpr size_t max_named = 20;
    std::vector<std::string> warnings;
    for (const pid_t process : laggards) {
        if (warnings.size() < max_named) warnings.push_back(name_laggard(process));
    }
    if (laggards.size() > max_named)
        warnings.push_back(fmt::format("nor do {} more", laggards.size() - max_named));
    return warnings;
}

}  // namespace

void ring_doorbells(const os::Directory& run_directory) { ring_all(run_directory); }

std::vector<std::string> ring_and_wait(const os::Directory& run_directory) {
    std::vector<Rung> rung = ring_all(run_directory);
    FURROW_STEP("command.rung");
    return wait_at(std::move(rung));
}

std::vector<std::string> wait_for_programs(const os::Directory& run_directory) {
    std::vector<Rung> rung;
    os::Descriptor doorbell = shm::open_doorbell(run_directory.descriptor(), O_RDONLY);
    if (const std::optional<uint32_t> generation =
            doorbell ? shm::generation_of(doorbell.get()) : std::nullopt)
        rung.push_back({std::move(doorbell), *generation});
    return wait_at(std::move(rung));
}

std::vector<LoggingProgram> Survey::logging_programs(session::Domain domain) const {
    std::vector<LoggingProgram> found;
    for (const collector::Catalog& program : programs) {
        const auto is_record = [domain](const collector::Catalog::Event& event) {
            return session::domain_of_event(event.layout.event_class.name) == domain;
        };
        if (std::ranges::none_of(program.events(), is_record)) continue;
        LoggingProgram& own = found.emplace_back(
            LoggingProgram{static_cast<pid_t>(program.process()->id), program.process()->command});
        for (const LoggerList& list : loggers) {
            if (list.process == own.process && list.domain == domain) own.loggers = list.names;
        }
    }
    return found;
}

Survey survey_programs(session::Domain domain) {
    Survey survey = survey_programs();
    if (!session::facts_of(domain).is_java() || survey.logging_programs(domain).empty()) return survey;
    const std::vector<std::string> warnings = reach_agents(session::open_run_directory());
    survey = survey_programs();
    survey.warnings.insert(survey.warnings.end(), warnings.begin(), warnings.end());
    return survey;
}

Survey survey_programs() {
    const os::Directory run_directory = session::open_run_directory();
    Survey survey;
    {
        session::Definition definition = session::Definition::for_this_machine(shm::Clock::monotonic);
        definition.scheme = shm::Scheme::inquiry;
        const session::PassingSession inquiry(session::open_sessions_folder(run_directory),
                                              session::passing_name(), {}, definition);
        // Sequentially consistent; the doorbell orders it in any case.
        session::StatusPage(inquiry.folder(), O_RDWR)->recording.store(1);
        survey.warnings = ring_and_wait(run_directory);
        const os::Directory buffers = inquiry.folder().subdirectory("buffers");
        const std::vector<std::string> names = buffers.names();
        std::ranges::move(session::foreign_programs(names), std::back_inserter(survey.warnings));
        for (const std::string& name : names) {
            try {
                const os::File registry = buffers.open(name, O_RDONLY);
                if (name == loggers_file && registry.status().st_uid == geteuid())
                    survey.loggers = session::decode<std::vector<LoggerList>>(registry.read_all());
                collector::Catalog catalog;
                if (shm::has_programs(registry.descriptor())) catalog.refresh(registry);
                if (catalog.process()) survey.programs.push_back(std::move(catalog));
            } catch (const SystemError&) {
                // Not a program's answer.
            }
        }
    }
    ring_doorbells(run_directory);
    std::ranges::stable_sort(survey.programs, {},
                             [](const collector::Catalog& each) { return each.process()->id; });
    return survey;
}

}  // namespace furrow::control
