#include "session/files/shared_mapping.hpp"

#include <atomic>
#include <csignal>
#include <mutex>

#include "os/errno_guard.hpp"

namespace furrow::session {
namespace {

/// Relaxed: it is only compared with an earlier value.
std::atomic<uint64_t> replaced_pages{0};

void replace_missing_page(int /*signal*/, siginfo_t* fault, void* /*context*/) {
    const os::ErrnoGuard keep_errno;
    replaced_pages.fetch_add(1, std::memory_order_relaxed);
    const auto page = static_cast<uintptr_t>(getpagesize());
    void* start = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(fault->si_addr) & ~(page - 1));
    if (fault->si_code != BUS_ADRERR || mmap(start, page, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        signal(SIGBUS, SIG_DFL);
        raise(SIGBUS);
    }
}

}  // namespace

uint64_t missing_pages_met() noexcept { return replaced_pages.load(std::memory_order_relaxed); }

void map_again(const os::File& file, const os::Mapping& mapping, uint64_t offset) {
    if (mmap(mapping.data(), mapping.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             file.descriptor(), static_cast<off_t>(offset)) == MAP_FAILED)
        os::fail_to("map", file.path());
    madvise(mapping.data(), mapping.size(), MADV_DONTDUMP);
}

os::Mapping map_untrusted(const os::File& file, size_t size, Access access, uint64_t offset) {
    static std::once_flag installed;
    std::call_once(installed, [] {
        struct sigaction action {};
        action.sa_sigaction = replace_missing_page;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGBUS, &action, nullptr);
    });
    os::Mapping mapping =
        access == Access::own_writes
            ? os::Mapping::copy_on_write(file.descriptor(), size, offset)
            : os::Mapping::shared(file.descriptor(), size,
                                  access == Access::shared ? PROT_READ | PROT_WRITE : PROT_READ, offset);
    if (!mapping) os::fail_to("map", file.path());
    madvise(mapping.data(), size, MADV_DONTDUMP);
    return mapping;
}

}  // namespace furrow::session
