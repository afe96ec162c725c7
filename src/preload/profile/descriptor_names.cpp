#include "preload/profile/descriptor_names.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <string_view>

// snprintf() and inet_ntop() take kilobytes of a stack, which may be a fiber's.
namespace furrow::preload {
namespace {

union SocketAddress {
    sockaddr any;
    sockaddr_in version_4;
    sockaddr_in6 version_6;
    sockaddr_un local;
};

// These return the end of what they have written.

char* put_text(char* to, std::string_view text) noexcept { return std::ranges::copy(text, to).out; }

char* put_number(char* to, unsigned number, int base = 10) noexcept {
    return std::to_chars(to, to + 10, number, base).ptr;
}

char* put_dotted(char* to, const void* address) noexcept {
    for (int place = 0; place < 4; ++place)
        to = put_number(put_text(to, place == 0 ? "" : "."), static_cast<const uint8_t*>(address)[place]);
    return to;
}

/// As in RFC 5952, the first of the longest runs of two zeros or more is left out.
char* put_version_6(char* to, const in6_addr& address) noexcept {
    if (IN6_IS_ADDR_V4MAPPED(&address)) return put_dotted(to, &address.s6_addr[12]);
    int gap = -1;
    int gap_length = 1;
    for (int place = 0, length = 0; place < 8; ++place) {
        length = address.s6_addr16[place] == 0 ? length + 1 : 0;
        if (length > gap_length) gap = place + 1 - (gap_length = length);
    }
    to = put_text(to, "[");
    for (int place = 0; place < 8; place += place == gap ? gap_length : 1) {
        if (place == gap) {
            to = put_text(to, place == 0 ? "::" : ":");
        } else {
            to = put_text(put_number(to, ntohs(address.s6_addr16[place]), 16), place == 7 ? "" : ":");
        }
    }
    return put_text(to, "]");
}

/// `ask` is getpeername() or getsockname().
bool name_end(int descriptor, int (*ask)(int, sockaddr*, socklen_t*), std::string_view lead,
              DescriptorName& name) noexcept {
    SocketAddress address{.local = {}};
    socklen_t size = sizeof address;
    if (ask(descriptor, &address.any, &size) != 0) return false;
    char* to = put_text(name.data(), lead);
    if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6) {
        to = address.any.sa_family == AF_INET ? put_dotted(to, &address.version_4.sin_addr)
                                              : put_version_6(to, address.version_6.sin6_addr);
        static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
        to = put_number(put_text(to, ":"), ntohs(address.version_4.sin_port));
    } else if (address.any.sa_family == AF_UNIX && size > offsetof(sockaddr_un, sun_path)) {
        char* path = address.local.sun_path;
        if (*path == '\0') *path = '@';
        to = put_text(to, {path, strnlen(path, sizeof address.local.sun_path)});
    } else {
        return false;
    }
    *to = '\0';
    return true;
}

}  // namespace

bool is_network_socket(int descriptor) noexcept {
    SocketAddress address{.local = {}};
    socklen_t size = sizeof address;
    return getsockname(descriptor, &address.any, &size) == 0 &&
           (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6);
}

bool read_name(int descriptor, DescriptorName& name) noexcept {
    if (name_end(descriptor, getpeername, "the socket to ", name)) return true;
    if (errno != ENOTSOCK && name_end(descriptor, getsockname, "the socket at ", name)) return true;
    char link[48];
    *put_number(put_text(link, "/proc/thread-self/fd/"), descriptor) = '\0';
    const ssize_t size = readlinkat(AT_FDCWD, link, name.data(), name.size() - 1);
    if (size > 0) name[size] = '\0';
    return size > 0;
}

}  // namespace furrow::preload
