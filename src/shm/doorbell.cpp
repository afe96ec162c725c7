#include "shm/doorbell.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "os/futex.hpp"
#include "os/range_lock.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::shm {
namespace {

constexpr const char* file_name = "doorbell";
constexpr int open_flags = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

}  // namespace

bool make_doorbell(int run_directory) noexcept {
    const os::Descriptor file(openat(run_directory, file_name, O_RDWR | O_CREAT | open_flags, 0600));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) return false;
    if (static_cast<size_t>(status.st_size) >= sizeof(Doorbell)) return true;
    // Only the header is written, which leaves alone a generation that a quicker process has rung.
    const FileHeader header = Doorbell{}.file;
    return sizeof(Doorbell) <= max_file_size() && fchmod(file.get(), 0644) == 0 &&
           pwrite(file.get(), &header, sizeof header, 0) == sizeof header &&
           ftruncate(file.get(), sizeof(Doorbell)) == 0;
}

os::Descriptor open_doorbell(int run_directory, int access) noexcept {
    os::Descriptor file(openat(run_directory, file_name, access | open_flags));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) return {};
    if (S_ISREG(status.st_mode) && status.st_nlink == 1) return file;
    errno = EINVAL;
    return {};
}

std::optional<uint32_t> generation_of(int doorbell) noexcept {
    Doorbell content{};
    errno = EPROTO;
    if (pread(doorbell, &content, sizeof content, 0) != sizeof content || content.file != Doorbell{}.file)
        return std::nullopt;
    return content.generation;
}

os::Mapping acknowledge(int doorbell, uint32_t generation) noexcept {
    os::take_read_lock(doorbell, doorbell_byte(generation, static_cast<uint32_t>(getpid())));
    os::Mapping mapping = os::Mapping::shared(doorbell, sizeof(Doorbell), PROT_READ);
    if (mapping && madvise(mapping.data(), mapping.size(), MADV_DONTFORK) != 0) return {};
    return mapping;
}

std::optional<uint32_t> ring(int doorbell) noexcept {
    if (!generation_of(doorbell)) return std::nullopt;
    const os::Mapping mapping = os::Mapping::shared(doorbell, sizeof(Doorbell), PROT_READ | PROT_WRITE);
    if (!mapping || !os::futex_add(const_cast<void*>(futex_of(mapping)), 1)) return std::nullopt;
    return generation_of(doorbell);
}

std::optional<int64_t> find_laggard(int doorbell, uint32_t generation, int64_t from) noexcept {
    std::optional<int64_t> lowest;
    // The kernel names any one of the locks in a range, so narrow the range until none is left.
    for (int64_t end = doorbell_byte(generation, 0); from < end;) {
        const std::optional<int64_t> start = os::find_lock(doorbell, from, end - from).start;
        if (!start) break;
        lowest = end = std::max(*start, from);
    }
    return lowest;
}

}  // namespace furrow::shm
