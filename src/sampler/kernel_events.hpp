#pragma once

#include <linux/perf_event.h>

#include <functional>
#include <span>
#include <vector>

#include "os/descriptor.hpp"
#include "os/mapping.hpp"

// The kernel's samples and its records of switches, forks and mappings: see perf_event_open(2).
namespace furrow::sampler {

/// The error number with which the kernel refuses this process what a profile needs; 0 if it does not.
int perf_refusal() noexcept;

/// Why the kernel answers with that number, and what to do about it.
std::string explain_refusal(int error);

struct KernelRecord {
    perf_event_header header;
    pid_t process;
    pid_t thread;
    /// On the host's monotonic clock.
    uint64_t time;
    uint32_t cpu;
    /// What follows the header; for a sample, what follows its ids and time.
    std::span<const std::byte> body;
};

/// A thread's registers in user mode, and a copy of its stack from the stack pointer on.
struct ThreadImage {
    uint64_t instruction = 0;
    uint64_t stack_pointer = 0;
    uint64_t frame_pointer = 0;
    uint64_t link = 0;
    std::span<const std::byte> stack = {};
};

/// Of a PERF_RECORD_SAMPLE. It is empty if the thread has no user mode any more.
ThreadImage image_in(const KernelRecord& sample);

class KernelEvents {
public:
    /// `period` is in nanoseconds of a thread's processor time. Throws if there is no memory for the buffers.
    explicit KernelEvents(uint64_t period);

    /// Follows the thread, and the threads and processes that it goes on to start. Returns an error number.
    int follow(pid_t thread, bool from_exec);
    /// Closes the events whose threads have all ended.
    void close_ended();

    /// Returns when a buffer is filling up, or after that time.
    void wait(int milliseconds) const;
    /// Passes on the records up to that time, in its order, and frees their room.
    void read(uint64_t until, const std::function<void(const KernelRecord&)>& take);

private:
    struct Buffer {
        uint32_t cpu;
        os::Descriptor owner;
        os::Mapping memory;

        perf_event_mmap_page& control() const {
            return *reinterpret_cast<perf_event_mmap_page*>(memory.data());
        }
    };

    /// Returns false, with errno, if the buffers cannot have that size.
    bool map_buffers(size_t size);
    KernelRecord record_at(const Buffer& buffer, uint64_t position);

    uint64_t period_;
    uint32_t stack_size_ = 0;
    bool samples_kernel_ = true;
    std::vector<Buffer> buffers_;
    std::vector<os::Descriptor> events_;
    /// For a record that wraps around the end of its buffer.
    std::vector<std::byte> joined_;
};

}  // namespace furrow::sampler
