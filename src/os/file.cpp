#include "os/file.hpp"

#include <sys/file.h>

#include "os/error.hpp"

namespace furrow::os {

void fail_to(const char* action, const std::filesystem::path& path, std::string_view name) {
    const int number = errno;
    throw SystemError(std::string("cannot ") + action + " " + (name.empty() ? path : path / name).string(),
                      number);
}

File::File(std::filesystem::path path, int flags, mode_t mode)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)), path_(std::move(path)) {
    if (!descriptor_) fail_to((flags & O_CREAT) != 0 ? "create" : "open", path_);
}

struct stat File::status() const {
    struct stat found {};
    if (fstat(descriptor(), &found) != 0) fail_to("examine", path_);
    return found;
}

bool File::is_locked() const noexcept {
    if (flock(descriptor(), LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
    flock(descriptor(), LOCK_UN);
    return false;
}

void File::resize(uint64_t size) const {
    if (TEMP_FAILURE_RETRY(ftruncate(descriptor(), static_cast<off_t>(size))) != 0) fail_to("resize", path_);
}

void File::mark_as_read() const noexcept {
    struct flock whole {};
    whole.l_type = F_RDLCK;
    fcntl(descriptor(), F_OFD_SETLK, &whole);
}

bool File::is_marked_as_read() const noexcept {
    struct flock whole {};
    whole.l_type = F_WRLCK;
    return fcntl(descriptor(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

size_t File::read_at(uint64_t offset, void* destination, size_t size) const {
    size_t done = 0;
    while (done < size) {
        const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor(), static_cast<char*>(destination) + done,
                                                       size - done, static_cast<off_t>(offset + done)));
        if (count < 0) fail_to("read", path_);
        if (count == 0) break;
        done += static_cast<size_t>(count);
    }
    return done;
}

std::string File::read_all() const {
    // One byte more than the size, so that a single read finds the end of an ordinary file.
    std::string content(size() + 1, '\0');
    size_t done = 0;
    while ((done += read_at(done, content.data() + done, content.size() - done)) == content.size()) {
        content.resize(content.size() * 2 + 4096);
    }
    content.resize(done);
    return content;
}

void File::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor(), bytes.data(), bytes.size()));
        if (count < 0) fail_to("write to", path_);
        bytes.remove_prefix(static_cast<size_t>(count));
    }
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
        if (count < 0) fail_to("write to", path_);
        bytes.remove_prefix(static_cast<size_t>(count));
        offset += static_cast<uint64_t>(count);
    }
}

}  // namespace furrow::os
