// liblttng-ust-fork.so: tells the runtime when the program changes its user, group or namespaces, so that
// the contexts follow. fork() itself needs no help.

#include <dlfcn.h>
#include <lttng/ust-fork.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>

namespace {

template <typename... Arguments>
int call_and_tell(const char* name, void (*tell)(), Arguments... arguments) noexcept {
    const auto next = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name));
    if (next == nullptr) {
        errno = ENOSYS;
        return -1;
    }
    const int result = next(arguments...);
    tell();
    return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
int setuid(uid_t user) noexcept { return call_and_tell("setuid", lttng_ust_after_setuid, user); }
int seteuid(uid_t user) noexcept { return call_and_tell("seteuid", lttng_ust_after_seteuid, user); }
int setreuid(uid_t real, uid_t effective) noexcept {
    return call_and_tell("setreuid", lttng_ust_after_setreuid, real, effective);
}
int setresuid(uid_t real, uid_t effective, uid_t saved) noexcept {
    return call_and_tell("setresuid", lttng_ust_after_setresuid, real, effective, saved);
}
int setgid(gid_t group) noexcept { return call_and_tell("setgid", lttng_ust_after_setgid, group); }
int setegid(gid_t group) noexcept { return call_and_tell("setegid", lttng_ust_after_setegid, group); }
int setregid(gid_t real, gid_t effective) noexcept {
    return call_and_tell("setregid", lttng_ust_after_setregid, real, effective);
}
int setresgid(gid_t real, gid_t effective, gid_t saved) noexcept {
    return call_and_tell("setresgid", lttng_ust_after_setresgid, real, effective, saved);
}
int setns(int file, int type) noexcept { return call_and_tell("setns", lttng_ust_after_setns, file, type); }
int unshare(int flags) noexcept { return call_and_tell("unshare", lttng_ust_after_unshare, flags); }
}
#pragma GCC visibility pop
