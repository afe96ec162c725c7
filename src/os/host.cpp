#include "os/host.hpp"

#include <pwd.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <random>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::os {
namespace {

std::string first_line_or_nothing(const char* path) {
    try {
        const std::string content = read_file(path);
        return content.substr(0, content.find('\n'));
    } catch (const SystemError&) {
        return "";
    }
}

}  // namespace

std::string host_name() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

std::string boot_id() { return first_line_or_nothing("/proc/sys/kernel/random/boot_id"); }

uint32_t possible_cpus() {
    // A list such as "0-3,8-11".
    const std::string list = first_line_or_nothing("/sys/devices/system/cpu/possible");
    const long last = std::atol(list.c_str() + (list.find_last_of("-,") + 1));
    return static_cast<uint32_t>(std::max(last + 1, sysconf(_SC_NPROCESSORS_CONF)));
}

bool counter_is_clock_source() {
    return first_line_or_nothing("/sys/devices/system/clocksource/clocksource0/current_clocksource") ==
           counter_clock_source;
}

int64_t monotonic_epoch_offset() {
    // The narrowest of several tries is the one that nothing interrupted.
    uint64_t narrowest = UINT64_MAX;
    int64_t offset = 0;
    for (int tries = 0; tries < 10; ++tries) {
        const uint64_t before = monotonic_now();
        const uint64_t real = read_clock(CLOCK_REALTIME);
        const uint64_t width = monotonic_now() - before;
        if (width < narrowest) {
            narrowest = width;
            offset = static_cast<int64_t>(real - before - width / 2);
        }
    }
    return offset;
}

uint64_t random_number() {
    std::random_device device("/dev/urandom");
    return std::uniform_int_distribution<uint64_t>()(device);
}

std::string local_time(const char* format, time_t when) {
    tm parts{};
    tzset();
    localtime_r(&when, &parts);
    char text[64];
    return {text, std::strftime(text, sizeof text, format, &parts)};
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::filesystem::path home_folder() {
    for (const char* name : {"FURROW_HOME", "LTTNG_HOME", "HOME"}) {
        if (const std::string value = environment(name); !value.empty()) return value;
    }
    const passwd* user = getpwuid(geteuid());
    if (user == nullptr) throw Error("this user has no home folder; set FURROW_HOME");
    return user->pw_dir;
}

std::filesystem::path folder_to_write_at_home(const std::filesystem::path& subfolder) {
    const std::filesystem::path home = std::filesystem::absolute(home_folder());
    Descriptor folder(open(home.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat owner {};
    if (geteuid() != 0 || fstat(folder.get(), &owner) != 0 || owner.st_uid == 0) return home / subfolder;
    // The caller meets any failure again, and reports it.
    for (const std::filesystem::path& name : subfolder) {
        const bool is_new = mkdirat(folder.get(), name.c_str(), 0777) == 0;
        folder =
            Descriptor(openat(folder.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (is_new && fchown(folder.get(), owner.st_uid, owner.st_gid) != 0) break;
    }
    return home / subfolder;
}

std::filesystem::path installation_prefix() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace furrow::os
