#include "collector/drain/workers.hpp"

#include <future>
#include <thread>

#include "os/host.hpp"
#include "text/quantity.hpp"

namespace furrow::collector {
namespace {

/// Starting a thread pays for about this much work.
constexpr uint64_t bytes_per_thread = 256U << 10U;

size_t max_threads() {
    constexpr uint64_t limit = 64;
    const std::string asked = os::environment("FURROW_COLLECTOR_THREADS");
    const uint64_t count = asked.empty() ? std::thread::hardware_concurrency() / 2
                                         : text::parse_count(asked, "FURROW_COLLECTOR_THREADS", limit);
    return std::clamp<uint64_t>(count, 1, limit);
}

}  // namespace

Workers::Workers() : workspaces_(max_threads()) {}

void Workers::drain(const std::vector<Job>& jobs) {
    uint64_t bytes = 0;
    for (const Job& job : jobs) bytes += job.lane->observed_bytes();
    const size_t threads = std::min({workspaces_.size(), jobs.size(), bytes / bytes_per_thread});
    // Relaxed: it only hands out the jobs. Starting and joining the threads orders all else.
    std::atomic<size_t> next{0};
    const auto work = [&](Workspace& workspace) {
        for (size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < jobs.size();) {
            const Job& job = jobs[(index + rounds_) % jobs.size()];
            job.lane->drain(job.transcoder, workspace);
        }
    };
    std::vector<std::future<void>> helpers;
    for (size_t index = 1; index < threads; ++index) {
        // Deferred where no thread can be started: the others have then done its share.
        helpers.push_back(
            std::async(std::launch::async | std::launch::deferred, work, std::ref(workspaces_[index])));
    }
    work(workspaces_[0]);
    for (std::future<void>& helper : helpers) helper.get();
    ++rounds_;
}

void Workers::drain_all(const std::vector<Job>& jobs, Link& link) {
    const auto is_left = [](const Job& job) { return job.lane->observed_bytes() != 0; };
    link.allow_waiting();
    do {
        drain(jobs);
    } while (link.allow_waiting() && std::ranges::any_of(jobs, is_left));
}

}  // namespace furrow::collector
