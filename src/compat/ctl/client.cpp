#include "compat/ctl/client.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <mutex>

#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::ctl {
namespace {

// These globals have no destructors, since the caller's own destructors may still call the library.
char library_path[PATH_MAX];
char tracing_group[LTTNG_NAME_MAX + 1];
std::mutex tracing_group_mutex;

/// Runs at load time, since a relative path would mean another folder after chdir().
[[gnu::constructor]] void locate_library() {
    Dl_info about{};
    if (dladdr(library_path, &about) == 0 || realpath(about.dli_fname, library_path) == nullptr)
        library_path[0] = '\0';
}

std::string program_path() {
    // The library is in lib/furrow/lttng/lib.
    return (std::filesystem::path(library_path).parent_path() / "../../../../bin/furrow").lexically_normal();
}

/// `furrow control`, with nothing of the caller's but its environment, folder and ids.
class Helper {
public:
    explicit Helper(int message) {
        for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
            // Those libraries are meant for traced programs.
            if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) variables_.push_back(*entry);
        }
        variables_.push_back(nullptr);
        sigset_t signals;
        posix_spawnattr_init(&attributes_);
        // In a session of its own, so that Ctrl-C does not leave a change half made.
        posix_spawnattr_setflags(&attributes_,
                                 POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes_, &signals);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes_, &signals);
        posix_spawn_file_actions_init(&actions_);
        error_ = posix_spawn_file_actions_adddup2(&actions_, message, STDIN_FILENO);
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
            if (error_ == 0)
                error_ = posix_spawn_file_actions_addopen(&actions_, stream, "/dev/null", O_WRONLY, 0);
        }
    }
    Helper(const Helper&) = delete;
    Helper& operator=(const Helper&) = delete;
    ~Helper() {
        posix_spawn_file_actions_destroy(&actions_);
        posix_spawnattr_destroy(&attributes_);
    }

    /// The caller gets no SIGCHLD, and no wait() of its own finds a child. That takes one which has no exit
    /// signal; and since exec gives it one, that child starts the helper as its own. Like vfork(), it stops
    /// this thread.
    void run() {
        // The child's stack lies within this thread's, so that Valgrind's leak check finds our pointers.
        alignas(16) char stack[32U << 10U];
        sigset_t all;
        sigset_t former;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &former);
        const pid_t child = clone(run_in_child, std::end(stack), CLONE_VM | CLONE_VFORK, this);
        if (child > 0) wait_for(child);
        pthread_sigmask(SIG_SETMASK, &former, nullptr);
        // qemu-user cannot create such a child.
        if (child < 0) spawn_and_wait();
        if (error_ != 0)
            throw Refusal{LTTNG_ERR_NO_SESSIOND, SystemError("cannot run " + program_, error_).what()};
    }

private:
    static void wait_for(pid_t child) noexcept {
        TEMP_FAILURE_RETRY(syscall(SYS_wait4, child, nullptr, __WALL, nullptr));
    }

    static int run_in_child(void* helper) noexcept {
        static_cast<Helper*>(helper)->spawn_and_wait();
        return 0;
    }

    void spawn_and_wait() noexcept {
        char name[] = "furrow";
        char command[] = "control";
        char* const arguments[] = {name, command, nullptr};
        pid_t process = 0;
        if (error_ == 0)
            error_ = posix_spawn(&process, program_.c_str(), &actions_, &attributes_, arguments,
                                 variables_.data());
        if (error_ == 0) wait_for(process);
    }

    std::string program_ = program_path();
    std::vector<char*> variables_;
    posix_spawnattr_t attributes_{};
    posix_spawn_file_actions_t actions_{};
    int error_ = 0;
};

lttng_error_code told(lttng_error_code code, const char* cause) noexcept {
    const NoCancellation no_cancellation;
    if (secure_getenv("FURROW_DEBUG") != nullptr)
        dprintf(STDERR_FILENO, "furrow: liblttng-ctl: %s\n",
                cause[0] != '\0' ? cause : lttng_strerror(-code));
    return code;
}

}  // namespace

void set_tracing_group(const std::string& name) {
    require(name.size() < sizeof tracing_group);
    const std::lock_guard lock(tracing_group_mutex);
    tracing_group[name.copy(tracing_group, name.size())] = '\0';
}

std::string exchange(std::string_view operation, const Words& arguments) {
    const NoCancellation no_cancellation;
    Words request{std::string(operation)};
    {
        const std::lock_guard lock(tracing_group_mutex);
        request.emplace_back(tracing_group);
    }
    request.insert(request.end(), arguments.begin(), arguments.end());
    const os::File message(os::Descriptor(memfd_create("furrow-control", MFD_CLOEXEC)), "the request");
    if (const int number = errno; !message) throw SystemError("cannot create a file in memory", number);
    const std::string question = session::encode(request);
    message.write_at(0, question);
    Helper(message.descriptor()).run();

    std::string answer(message.size(), '\0');
    answer.resize(message.read_at(0, answer.data(), answer.size()));
    if (answer == question) throw Refusal{LTTNG_ERR_FATAL, program_path() + " has ended without an answer"};
    Words reply = session::decode<Words>(answer);
    const auto code = from_word<lttng_error_code>(reply.at(0));
    if (code != LTTNG_OK) throw Refusal{code, reply.at(1)};
    return std::move(reply.at(1));
}

lttng_error_code code_of_exception() noexcept {
    try {
        throw;
    } catch (const Refusal& refusal) {
        return told(refusal.code, refusal.cause.c_str());
    } catch (const std::bad_alloc&) {
        return told(LTTNG_ERR_NOMEM, "");
    } catch (const UsageError& error) {
        return told(LTTNG_ERR_INVALID, error.what());
    } catch (const std::exception& error) {
        return told(LTTNG_ERR_FATAL, error.what());
    }
}

session::Domain domain_of(lttng_domain_type type) {
    require(type != LTTNG_DOMAIN_NONE, LTTNG_ERR_UNKNOWN_DOMAIN);
    const auto found = std::ranges::find(session::all_domains(), static_cast<int>(type),
                                         &session::DomainFacts::lttng_number);
    require(found != session::all_domains().end(), LTTNG_ERR_NOT_SUPPORTED);
    return found->domain;
}

Place place_of(const lttng_handle* handle) {
    const lttng_domain& domain = needed(handle).domain;
    const session::Domain own = domain_of(domain.type);
    require(domain.buf_type != LTTNG_BUFFER_GLOBAL, LTTNG_ERR_BUFFER_NOT_SUPPORTED);
    return {text_in(handle->session_name), own,
            domain.buf_type == LTTNG_BUFFER_PER_UID ? shm::Scheme::per_user : shm::Scheme::per_process};
}

}  // namespace furrow::ctl
