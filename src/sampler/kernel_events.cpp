#include "sampler/kernel_events.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "os/error.hpp"
#include "shm/blob.hpp"

namespace furrow::sampler {
namespace {

// The kernel's numbers of the frame pointer, the stack pointer and the instruction pointer, and on AArch64 of
// the link register. A sample has them in that order of numbers.
#if defined(__x86_64__)
constexpr uint64_t wanted_registers = 7U << 6U;
#else
constexpr uint64_t wanted_registers = uint64_t{15} << 29U;
#endif

/// Each record has these: a sample at its start, any other at its end.
struct Identity {
    pid_t process;
    pid_t thread;
    uint64_t time;
};

perf_event_attr attributes_of(uint64_t counter) noexcept {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = counter;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return attributes;
}

os::Descriptor open_event(const perf_event_attr& attributes, pid_t thread, int cpu) noexcept {
    return os::Descriptor(
        static_cast<int>(syscall(SYS_perf_event_open, &attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace

int perf_refusal() noexcept {
    perf_event_attr attributes = attributes_of(PERF_COUNT_SW_TASK_CLOCK);
    attributes.disabled = attributes.context_switch = 1;
    return open_event(attributes, 0, -1) ? 0 : errno;
}

std::string explain_refusal(int error) {
    int level = 0;
    std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level;
    if (error == EACCES && level > 2)
        return "kernel.perf_event_paranoid is " + std::to_string(level) +
               "; 'sysctl kernel.perf_event_paranoid=2' allows it";
    if (prctl(PR_GET_SECCOMP) > 0)
        return "a seccomp filter forbids it; Docker allows it with --cap-add PERFMON";
    return std::strerror(error);
}

ThreadImage image_in(const KernelRecord& sample) {
    std::span<const std::byte> rest = sample.body;
    const auto take = [&] {
        const uint64_t word = rest.size() < sizeof word ? 0 : shm::load<uint64_t>(rest.data());
        rest = rest.subspan(std::min(rest.size(), sizeof word));
        return word;
    };
    const uint64_t interface = take();
    if (interface == PERF_SAMPLE_REGS_ABI_NONE) return {};
    ThreadImage image{.frame_pointer = take()};
#if defined(__aarch64__)
    image.link = take();
#endif
    image.stack_pointer = take();
    image.instruction = take();
    const uint64_t room = take();
    if (interface != PERF_SAMPLE_REGS_ABI_64 || room == 0 || room > rest.size()) return image;
    const std::span<const std::byte> copy = std::exchange(rest, rest.subspan(room)).first(room);
    image.stack = copy.first(std::min(take(), room));
    return image;
}

KernelEvents::KernelEvents(uint64_t period) : period_(period) {
    // The memory counts as locked, of which a user has 516 KiB for each CPU, and then RLIMIT_MEMLOCK.
    constexpr size_t most_in_all = 128U << 20U;
    size_t size = std::clamp<size_t>(std::bit_floor(most_in_all / get_nprocs_conf()), 512U << 10U, 8U << 20U);
    for (; !map_buffers(size); size /= 2) {
        if (size <= 128U << 10U)
            throw SystemError("cannot lock memory for the kernel's samples (see 'ulimit -l')");
    }
    // A sample takes this much of the buffer, however little of the stack is in use.
    stack_size_ = static_cast<uint32_t>(std::clamp<size_t>(size / 32, 8U << 10U, 32U << 10U));
}

// An event of our own that counts nothing owns each buffer, so that it outlasts any thread.
bool KernelEvents::map_buffers(size_t size) {
    buffers_.clear();
    perf_event_attr attributes = attributes_of(PERF_COUNT_SW_DUMMY);
    attributes.disabled = attributes.watermark = 1;
    attributes.wakeup_watermark = static_cast<uint32_t>(size / 4);
    for (int cpu = 0; cpu < get_nprocs_conf(); ++cpu) {
        os::Descriptor owner = open_event(attributes, getpid(), cpu);
        // It is offline.
        if (!owner && errno == ENODEV) continue;
        if (!owner) return false;
        os::Mapping memory = os::Mapping::shared(owner.get(), getpagesize() + size, PROT_READ | PROT_WRITE);
        if (!memory) return false;
        buffers_.push_back({static_cast<uint32_t>(cpu), std::move(owner), std::move(memory)});
    }
    return true;
}

int KernelEvents::follow(pid_t thread, bool from_exec) {
    perf_event_attr attributes = attributes_of(PERF_COUNT_SW_TASK_CLOCK);
    attributes.sample_period = period_;
    attributes.sample_type =
        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = wanted_registers;
    attributes.sample_stack_user = stack_size_;
    attributes.inherit = attributes.sample_id_all = attributes.context_switch = attributes.task = 1;
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = 1;
    attributes.disabled = attributes.enable_on_exec = from_exec;
    for (const Buffer& buffer : buffers_) {
        const auto open = [&] {
            attributes.exclude_kernel = !samples_kernel_;
            return open_event(attributes, thread, static_cast<int>(buffer.cpu));
        };
        os::Descriptor event = open();
        if (!event && errno == EACCES && events_.empty() && std::exchange(samples_kernel_, false))
            event = open();
        if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, buffer.owner.get()) != 0) return errno;
        events_.push_back(std::move(event));
    }
    return 0;
}

void KernelEvents::close_ended() {
    std::erase_if(events_, [](const os::Descriptor& event) {
        pollfd entry{event.get(), 0, 0};
        return poll(&entry, 1, 0) > 0 && (entry.revents & POLLHUP) != 0;
    });
}

void KernelEvents::wait(int milliseconds) const {
    std::vector<pollfd> entries;
    entries.reserve(buffers_.size());
    for (const Buffer& buffer : buffers_) entries.push_back({buffer.owner.get(), POLLIN, 0});
    poll(entries.data(), entries.size(), milliseconds);
}

KernelRecord KernelEvents::record_at(const Buffer& buffer, uint64_t position) {
    const std::span<const std::byte> data(buffer.memory.data() + getpagesize(),
                                          buffer.memory.size() - getpagesize());
    const size_t offset = position % data.size();
    const auto header = shm::load<perf_event_header>(&data[offset]);
    std::span<const std::byte> bytes =
        data.subspan(offset, std::min<size_t>(header.size, data.size() - offset));
    if (bytes.size() < header.size) {
        joined_.assign(bytes.begin(), bytes.end());
        joined_.insert(joined_.end(), data.begin(),
                       data.begin() + static_cast<ptrdiff_t>(header.size - bytes.size()));
        bytes = joined_;
    }
    bytes = bytes.subspan(sizeof header);
    const bool is_sample = header.type == PERF_RECORD_SAMPLE;
    const auto identity = shm::load<Identity>(is_sample ? bytes.data() : bytes.last(sizeof(Identity)).data());
    return {header,
            identity.process,
            identity.thread,
            identity.time,
            buffer.cpu,
            is_sample ? bytes.subspan(sizeof identity) : bytes.first(bytes.size() - sizeof identity)};
}

// Acquire: the kernel has written the records before it moves the head. Release: they have been read before
// it may write over them. The tail is this thread's own.
void KernelEvents::read(uint64_t until, const std::function<void(const KernelRecord&)>& take) {
    struct Next {
        uint64_t time;
        uint64_t head;
        const Buffer* buffer;
    };
    std::vector<Next> heap;
    const auto queue = [&](const Buffer& buffer, uint64_t head) {
        if (buffer.control().data_tail == head) return;
        const uint64_t time = record_at(buffer, buffer.control().data_tail).time;
        if (time > until) return;
        heap.push_back({time, head, &buffer});
        std::ranges::push_heap(heap, std::greater(), &Next::time);
    };
    for (const Buffer& buffer : buffers_)
        queue(buffer, __atomic_load_n(&buffer.control().data_head, __ATOMIC_ACQUIRE));
    while (!heap.empty()) {
        std::ranges::pop_heap(heap, std::greater(), &Next::time);
        const Next next = heap.back();
        heap.pop_back();
        perf_event_mmap_page& control = next.buffer->control();
        const KernelRecord record = record_at(*next.buffer, control.data_tail);
        take(record);
        __atomic_store_n(&control.data_tail, control.data_tail + record.header.size, __ATOMIC_RELEASE);
        queue(*next.buffer, next.head);
    }
}

}  // namespace furrow::sampler
