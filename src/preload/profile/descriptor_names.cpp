#include "preload/profile/descriptor_names.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>

namespace furrow::preload {
namespace {

union SocketAddress {
    sockaddr any;
    sockaddr_in version_4;
    sockaddr_in6 version_6;
    sockaddr_un local;
};

/// `ask` is getpeername() or getsockname().
bool name_end(int descriptor, int (*ask)(int, sockaddr*, socklen_t*), const char* lead,
              DescriptorName& name) noexcept {
    SocketAddress address{.local = {}};
    socklen_t size = sizeof address;
    if (ask(descriptor, &address.any, &size) != 0) return false;
    char host[INET6_ADDRSTRLEN];
    if (address.any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &address.version_4.sin_addr, host, sizeof host);
        std::snprintf(name.data(), name.size(), "%s %s:%d", lead, host, ntohs(address.version_4.sin_port));
    } else if (address.any.sa_family == AF_INET6) {
        inet_ntop(AF_INET6, &address.version_6.sin6_addr, host, sizeof host);
        std::snprintf(name.data(), name.size(), "%s [%s]:%d", lead, host, ntohs(address.version_6.sin6_port));
    } else if (address.any.sa_family == AF_UNIX && size > offsetof(sockaddr_un, sun_path)) {
        char* path = address.local.sun_path;
        if (*path == '\0') *path = '@';
        std::snprintf(name.data(), name.size(), "%s %.*s", lead, int{sizeof address.local.sun_path}, path);
    } else {
        return false;
    }
    return true;
}

}  // namespace

bool read_name(int descriptor, DescriptorName& name) noexcept {
    if (name_end(descriptor, getpeername, "the socket to", name)) return true;
    if (errno != ENOTSOCK && name_end(descriptor, getsockname, "the socket at", name)) return true;
    char link[48];
    std::snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
    const ssize_t size = readlinkat(AT_FDCWD, link, name.data(), name.size() - 1);
    if (size > 0) name[size] = '\0';
    return size > 0;
}

}  // namespace furrow::preload
