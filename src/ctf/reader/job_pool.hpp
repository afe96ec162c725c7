#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "ctf/reader/parallel_reader.hpp"
#include "ctf/reader/stream_scanner.hpp"

namespace furrow::ctf {

/// Consecutive packets of one stream, and the records made of them. From submit() until await() returns, it
/// belongs to the pool. It shares no cache line with a job that another thread is writing.
struct alignas(128) Job {
    const Stream* stream = nullptr;
    /// Afterwards, those that are left because the output reached `output_limit`.
    std::vector<Packet> packets;
    /// Where to start in the first packet; afterwards, where to go on.
    PacketReader::Mark mark;
    size_t output_limit = 0;

    /// Records, one after another.
    io::ByteBuffer output;
    std::vector<Notice> notices;
    /// Of all events decoded, selected or not.
    int64_t first_time = no_time;
    int64_t last_time = no_time;
    const StreamFile* first_file = nullptr;
    uint64_t first_offset = 0;
    /// The size of the packets that it finished.
    uint64_t bytes_done = 0;

    // Guarded by the pool's mutex.
    bool is_done = false;
    std::exception_ptr failure;
};

/// Prefetching pays here, because a job's output is larger than a core's cache and the hardware prefetcher
/// stops at the end of each page.
template <bool is_for_writing>
[[gnu::always_inline]] inline void prefetch_ahead(const void* record) {
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(record) + 1536;
    __builtin_prefetch(reinterpret_cast<const char*>(ahead), is_for_writing);
    __builtin_prefetch(reinterpret_cast<const char*>(ahead + 64), is_for_writing);
    __builtin_prefetch(reinterpret_cast<const char*>(ahead + 128), is_for_writing);
}

/// Runs jobs on threads of its own, and on the thread that waits for one.
class JobPool {
public:
    JobPool(const Selection& selection, const std::vector<EventConsumer*>& consumers);
    ~JobPool();

    /// An urgent job goes before those that wait.
    void submit(Job& job, bool is_urgent);
    /// Rethrows what the job threw.
    void await(Job& job);

private:
    class Worker;

    void serve(Worker& worker);
    void run(Worker& worker, const std::deque<Job*>::iterator& place, std::unique_lock<std::mutex>& lock);

    /// The first is for the thread that calls await().
    std::vector<std::unique_ptr<Worker>> workers_;
    std::mutex mutex_;
    std::condition_variable has_work_;
    std::condition_variable has_result_;
    std::deque<Job*> waiting_;
    bool is_closing_ = false;
    std::vector<std::thread> threads_;
};

}  // namespace furrow::ctf
