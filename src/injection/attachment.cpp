#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "injection/changes.hpp"
#include "injection/guest_calls.hpp"
#include "injection/hook_server.hpp"
#include "os/clock.hpp"
#include "os/process_status.hpp"
#include "os/step.hpp"
#include "remote/permission.hpp"
#include "sampler/joined_programs.hpp"

namespace furrow::injection {
namespace {

/// A name that only one recorder can have for a process, and that the kernel frees however that one ends. One
/// that was told to end gets a moment to do so.
os::Descriptor claim(pid_t process) {
    os::Descriptor name(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    struct stat name_space {};
    stat("/proc/self/ns/pid", &name_space);
    sockaddr_un address{AF_UNIX, {}};
    fmt::format_to(address.sun_path + 1, "furrow-attached-{}-{}", name_space.st_ino, process);
    for (const uint64_t deadline = os::monotonic_now() + 3 * os::second;
         bind(name.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 &&
         errno == EADDRINUSE;) {
        if (os::monotonic_now() > deadline)
            throw Error(fmt::format("cannot attach to process {}: another 'furrow record' is attached to it",
                                    process));
        os::sleep_for(10 * os::millisecond);
    }
    return name;
}

/// Does nothing to a process that has never had the hooks, or has since called exec().
void leave(const remote::Process& process) {
    const std::optional<LoadedLibrary> hooks = find_hooks(process);
    if (!hooks || read_guest(process, guest_in(*hooks)).is_preloaded != 0) return;
    restore_code(process, guest_in(*hooks));
    FURROW_STEP("injection.patches_removed");
    // A stopped one would run. It leaves the session at the next attachment, and writes nothing until then.
    if (os::ProcessStatus(process.id()).state() == 'T') return;
    borrow_thread(process, [&](remote::BorrowedThread& thread) {
        thread.call(hooks->address_of("furrow_hooks_detach"));
    });
}

class Attachment final : public Injection {
public:
    Attachment(const os::Directory& session, const AttachmentRequest& request)
        : id_(request.process),
          session_(session.path()),
          claim_(claim(id_)),
          server_(session, request.selection, request.channel_for_running_calls) {
        const remote::Process process =
            remote::open_for_control(id_, std::array{request.hooks_library, session_});
        plan_ahead(process, request);
        try {
            const std::optional<LoadedLibrary> hooks = find_hooks(process);
            if (hooks && read_guest(process, guest_in(*hooks)).is_preloaded != 0)
                throw Error("it was started by 'furrow record' with --call or --probe");
            // What a recorder has left that was killed.
            if (hooks) restore_code(process, guest_in(*hooks));
            enter(process, request);
        } catch (const Error& error) {
            if (has_entered_) finish();
            const auto* refusal = dynamic_cast<const SystemError*>(&error);
            throw Error(fmt::format("cannot attach to process {}: {}", id_,
                                    refusal != nullptr && refusal->number() == EPERM
                                        ? remote::explain_refusal(id_, EPERM)
                                        : error.what()));
        }
    }

    std::vector<std::string> finish() override {
        FURROW_STEP("injection.time_is_up");
        std::vector<std::string> warnings = server_.finish();
        // Children that it has forked meanwhile have the patches too, and may fork until their turn comes.
        std::set<pid_t> restored;
        for (std::vector<pid_t> ids{id_}; !ids.empty();) {
            for (const pid_t id : ids) {
                restored.insert(id);
                try {
                    leave(remote::Process(id));
                } catch (const std::exception& error) {
                    if (os::ProcessStatus(id).number("VmSize") != 0)
                        warnings.push_back(
                            fmt::format("process {} keeps some idle hooks until the next attachment: {}", id,
                                        error.what()));
                }
            }
            ids = sampler::JoinedPrograms(session_).find_new();
            std::erase_if(ids, [&](pid_t id) { return restored.contains(id); });
        }
        return warnings;
    }

private:
    /// While no thread is held, since large programs take seconds.
    void plan_ahead(const remote::Process& process, const AttachmentRequest& request) {
        patching::PlanCache& plans = server_.plans();
        std::vector<patching::PlanCache::Entry*> files;
        for (const remote::Mapping& first : process.first_mappings_of_code()) {
            if (patching::PlanCache::Entry* file = find_file(process, first, plans)) files.push_back(file);
        }
        plans.plan(files);
        // A pattern with a library may be meant for one that comes later.
        if (request.records_more || plans.findings().awaits_library() || plans.findings().has_any_match())
            return;
        std::string message;
        for (const std::string& warning : plans.findings().warnings())
            message += (message.empty() ? "" : "\n") + warning;
        throw Error(message);
    }

    void enter(const remote::Process& process, const AttachmentRequest& request) {
        Preparation preparation;
        borrow_thread(process, [&](remote::BorrowedThread& thread) {
            open_library(process, thread, request.hooks_library);
            const std::optional<LoadedLibrary> hooks = find_hooks(process);
            if (!hooks) throw Error("it has not loaded " + request.hooks_library.string());
            has_entered_ = true;
            thread.call(hooks->address_of("furrow_hooks_detach"));
            for (const std::filesystem::path& helper : request.helpers) {
                if (const uint64_t complaint =
                        thread.call(hooks->address_of("furrow_hooks_load"), {thread.text(helper)}))
                    throw Error("it cannot load a helper: " + read_text(process, complaint));
            }
            FURROW_STEP("injection.helpers_loaded");
            if (thread.call(hooks->address_of("furrow_hooks_attach"),
                            {thread.text(session_), thread.text(request.sessions)}) == 0)
                throw Error("the processor lacks XSAVE");
            const RunCommand run =
                [&, function = hooks->address_of("furrow_hooks_run")](const shm::hooks::Command& command) {
                    try {
                        return thread.call(function, {command.action, command.operands[0],
                                                      command.operands[1], command.operands[2]});
                    } catch (const Error& error) {
                        throw LostProcess(error.what());
                    }
                };
            set_limits(request.selection, run);
            preparation = prepare_areas(process, run, server_.plans());
            if (request.memory_sampling != 0)
                thread.call(hooks->address_of("furrow_hooks_sample_memory"), {request.memory_sampling});
        });
        FURROW_STEP("injection.areas_prepared");
        change_running_code(process, preparation, server_.plans().findings());
        server_.start();
        FURROW_STEP("injection.attached");
    }

    pid_t id_;
    std::filesystem::path session_;
    os::Descriptor claim_;
    HookServer server_;
    bool has_entered_ = false;
};

}  // namespace

std::unique_ptr<Injection> attach(const os::Directory& session, const AttachmentRequest& request) {
    return std::make_unique<Attachment>(session, request);
}

}  // namespace furrow::injection
