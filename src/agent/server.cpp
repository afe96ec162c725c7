#include "agent/server.hpp"

#include <sys/file.h>
#include <sys/socket.h>

#include <csignal>
#include <sstream>

#include "os/clock.hpp"
#include "os/futex.hpp"
#include "os/process.hpp"
#include "session/model/codec.hpp"
#include "shm/doorbell.hpp"

namespace furrow::agent {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_agents_of_user = 1024;
/// Less than the second that commands wait at the doorbell.
constexpr auto answer_timeout = 700ms;

/// The folders of the recordings that the process runs under. Its id is only its own claim.
std::vector<std::string> recordings_of(int32_t process, uid_t user) {
    constexpr std::string_view variable = "FURROW_SESSION=";
    std::vector<std::string> folders;
    try {
        const os::File file("/proc/" + std::to_string(process) + "/environ", O_RDONLY);
        std::istringstream entries(file.status().st_uid == user ? file.read_all() : "");
        for (std::string entry; std::getline(entries, entry, '\0');) {
            std::istringstream list(entry.starts_with(variable) ? entry.substr(variable.size()) : "");
            for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
        }
    } catch (const SystemError&) {
        // It is in another PID namespace.
    }
    return folders;
}

/// Root does not open the folders that another user names, and has that user's agent pass on all records.
Wishes wishes_of_recordings(const Connection& connection, uid_t user) {
    Wishes wishes;
    for (const std::string& folder : recordings_of(connection.process(), user)) {
        if (user != geteuid()) {
            wishes.loggers.insert({"*", session::LevelTest::any, 0, ""});
        } else if (const auto found = control::find_definition(folder)) {
            wishes.add(found->definition, connection.domain(), true);
        }
    }
    return wishes;
}

}  // namespace

std::unique_ptr<Server> Server::start(const std::filesystem::path& run_directory, uint16_t port) {
    os::Directory folder(run_directory);
    os::File lock = folder.open(control::agent_lock_file, O_RDWR | O_CREAT, 0600);
    // A command that only tests the lock holds it for a moment.
    for (int tries = 0; flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0; os::sleep_for(os::millisecond)) {
        if (++tries == 5) return nullptr;
    }
    lock.resize(0);
    return std::make_unique<Server>(std::move(folder), std::move(lock), port);
}

Server::Server(os::Directory run_directory, os::File lock, uint16_t port)
    : run_directory_(std::move(run_directory)), lock_(std::move(lock)), port_(port) {
    shm::make_doorbell(run_directory_.descriptor());
    // Commands wait for the server from here on.
    if (const os::Descriptor doorbell = shm::open_doorbell(run_directory_.descriptor(), O_RDONLY))
        acknowledgement_ = shm::acknowledge(doorbell.get(), shm::generation_of(doorbell.get()).value_or(0));
    apply_sessions();
    listener_ = std::thread([this] { follow_doorbell(); });
    acceptor_ = std::thread([this] { accept_agents(); });
}

Server::~Server() {
    {
        std::unique_lock lock(mutex_);
        is_ending_ = true;
        // Agents would otherwise go on passing records to nobody.
        sessions_ = std::make_shared<std::vector<control::FoundDefinition>>();
        ++edition_;
        has_changed_.notify_all();
        has_changed_.wait_for(lock, answer_timeout,
                              [this] { return std::ranges::all_of(agents_, &Agent::has_ended); });
    }
    port_.shut_down();
    acceptor_.join();
    for (Agent& agent : agents_) {
        shutdown(agent.caller.socket.get(), SHUT_RDWR);
        agent.thread.join();
    }
    // Programs take a wake-up without a new generation for nothing.
    if (const os::Descriptor doorbell = shm::open_doorbell(run_directory_.descriptor(), O_RDONLY)) {
        if (const os::Mapping page = os::Mapping::shared(doorbell.get(), sizeof(shm::Doorbell), PROT_READ))
            os::futex_wake(shm::futex_of(page));
    }
    listener_.join();
}

bool Server::is_needed() {
    const os::File supervisor = run_directory_.open_if_present("supervisor", O_RDONLY);
    if ((supervisor && supervisor.is_locked()) || control::has_java_rules(run_directory_)) return true;
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(agents_,
                               [](const Agent& agent) { return agent.is_recorded && !agent.has_ended; });
}

void Server::apply_sessions() {
    const auto sessions = std::make_shared<const std::vector<control::FoundDefinition>>(
        control::find_definitions(run_directory_));
    const auto is_inquiry = [](const control::FoundDefinition& each) {
        return each.definition.scheme == shm::Scheme::inquiry;
    };
    std::unique_lock lock(mutex_);
    if (is_ending_) return;
    // One that has not got through the last edition is not waited for again.
    const uint64_t former = edition_++;
    sessions_ = sessions;
    is_asked_for_loggers_ = std::ranges::any_of(*sessions, is_inquiry);
    has_changed_.notify_all();
    has_changed_.wait_for(lock, answer_timeout, [&] {
        return std::ranges::none_of(agents_, [&](const Agent& agent) {
            return agent.is_registered && !agent.has_ended && agent.edition_applied == former;
        });
    });
    std::vector<control::LoggerList> lists;
    for (Agent& agent : agents_) {
        if (auto list = std::exchange(agent.loggers, std::nullopt); list && !agent.has_ended)
            lists.push_back(std::move(*list));
    }
    lock.unlock();
    std::ranges::stable_sort(lists, {}, &control::LoggerList::process);
    for (const control::FoundDefinition& each : *sessions) {
        try {
            if (is_inquiry(each))
                os::Directory(each.folder / "buffers")
                    .replace(control::loggers_file, session::encode(lists), 0600);
        } catch (const SystemError&) {
            // The command that asked has ended.
        }
    }
}

void Server::follow_doorbell() {
    for (std::optional<uint32_t> applied;;) {
        if (const std::lock_guard lock(mutex_); is_ending_) return;
        const os::Descriptor doorbell = shm::open_doorbell(run_directory_.descriptor(), O_RDONLY);
        const std::optional<uint32_t> generation =
            doorbell ? shm::generation_of(doorbell.get()) : std::nullopt;
        if (generation && std::exchange(applied, generation) != generation) {
            apply_sessions();
            acknowledgement_ = shm::acknowledge(doorbell.get(), *generation);
        }
        if (generation && acknowledgement_) {
            os::futex_wait(shm::futex_of(acknowledgement_), *generation, 2 * os::second);
        } else {
            os::sleep_for(100 * os::millisecond);
        }
    }
}

void Server::accept_agents() {
    for (;;) {
        std::optional<Port::Caller> caller = port_.accept();
        const std::lock_guard lock(mutex_);
        if (is_ending_) return;
        std::erase_if(agents_, [](Agent& agent) { return agent.has_ended && (agent.thread.join(), true); });
        const auto is_same_user = [&](const Agent& agent) { return agent.caller.user == caller->user; };
        if (!caller ||
            std::cmp_greater_equal(std::ranges::count_if(agents_, is_same_user), max_agents_of_user))
            continue;
        Agent& agent = agents_.emplace_back(Agent{std::move(*caller)});
        try {
            agent.thread = std::thread([this, &agent] { serve(agent); });
        } catch (const std::system_error&) {
            // The agent tries again.
            agents_.pop_back();
        }
    }
}

void Server::serve(Agent& agent) {
    std::unique_lock lock(mutex_, std::defer_lock);
    try {
        Connection connection(agent.caller.socket.get());
        const Wishes of_recordings = wishes_of_recordings(connection, agent.caller.user);
        lock.lock();
        agent.is_recorded = !of_recordings.loggers.empty();
        for (bool is_last = false; !is_last && !connection.has_hung_up();) {
            if (!has_changed_.wait_for(lock, 2s, [&] { return agent.edition_applied != edition_; })) continue;
            const auto [edition, sessions, lists] = std::tuple(edition_, sessions_, is_asked_for_loggers_);
            is_last = is_ending_;
            lock.unlock();
            Wishes wishes = of_recordings;
            for (const control::FoundDefinition& each : *sessions) {
                // A trigger that only counts has no collector, and never records.
                if (each.is_recording || each.definition.is_trigger)
                    wishes.add(each.definition, connection.domain(), false);
            }
            connection.apply(wishes);
            auto loggers = lists ? std::optional(connection.list()) : std::nullopt;
            lock.lock();
            agent.loggers = std::move(loggers);
            agent.edition_applied = edition;
            agent.is_registered = true;
            has_changed_.notify_all();
        }
    } catch (const Error&) {
        // Its program has ended, or it was no agent.
    }
    shutdown(agent.caller.socket.get(), SHUT_RDWR);
    if (!lock) lock.lock();
    agent.has_ended = true;
    has_changed_.notify_all();
}

void serve_agents(const std::filesystem::path& run_directory, uint16_t port) {
    constexpr int idle_checks = 6;
    sigset_t endings;
    sigemptyset(&endings);
    for (const int ending : {SIGTERM, SIGINT}) sigaddset(&endings, ending);
    sigprocmask(SIG_BLOCK, &endings, nullptr);
    signal(SIGHUP, SIG_IGN);
    os::raise_descriptor_limit();
    const std::unique_ptr<Server> server = Server::start(run_directory, port);
    if (server)
        os::Directory(run_directory)
            .open(control::agent_lock_file, O_WRONLY | O_TRUNC)
            .write(std::to_string(getpid()));
    os::report_ready();
    const timespec interval = os::to_timespec(os::second);
    std::error_code error;
    for (int idle = 0; server && idle < idle_checks && exists(run_directory, error) &&
                       sigtimedwait(&endings, nullptr, &interval) < 0;)
        idle = server->is_needed() ? 0 : idle + 1;
}

}  // namespace furrow::agent
