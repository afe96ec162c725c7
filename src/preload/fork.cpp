// liblttng-ust-fork.so: tells the runtime when the program changes its user, group or namespaces, so that
// the contexts follow. fork() itself needs no help.

#include <lttng/ust-fork.h>
#include <sched.h>
#include <unistd.h>

#include "preload/next.hpp"

namespace {

template <void (*tell)(), typename... Arguments>
int call_and_tell(const char* name, Arguments... arguments) noexcept {
    const int result = furrow::preload::Next<int(Arguments...)>(name)(arguments...);
    tell();
    return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
int setuid(uid_t user) noexcept { return call_and_tell<lttng_ust_after_setuid>("setuid", user); }
int seteuid(uid_t user) noexcept { return call_and_tell<lttng_ust_after_seteuid>("seteuid", user); }
int setreuid(uid_t real, uid_t effective) noexcept {
    return call_and_tell<lttng_ust_after_setreuid>("setreuid", real, effective);
}
int setresuid(uid_t real, uid_t effective, uid_t saved) noexcept {
    return call_and_tell<lttng_ust_after_setresuid>("setresuid", real, effective, saved);
}
int setgid(gid_t group) noexcept { return call_and_tell<lttng_ust_after_setgid>("setgid", group); }
int setegid(gid_t group) noexcept { return call_and_tell<lttng_ust_after_setegid>("setegid", group); }
int setregid(gid_t real, gid_t effective) noexcept {
    return call_and_tell<lttng_ust_after_setregid>("setregid", real, effective);
}
int setresgid(gid_t real, gid_t effective, gid_t saved) noexcept {
    return call_and_tell<lttng_ust_after_setresgid>("setresgid", real, effective, saved);
}
int setns(int file, int type) noexcept { return call_and_tell<lttng_ust_after_setns>("setns", file, type); }
int unshare(int flags) noexcept { return call_and_tell<lttng_ust_after_unshare>("unshare", flags); }
}
#pragma GCC visibility pop
