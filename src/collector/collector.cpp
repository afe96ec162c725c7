#include "collector/collector.hpp"

#include <future>
#include <thread>

#include "os/futex.hpp"
#include "os/host.hpp"
#include "text/quantity.hpp"

namespace furrow::collector {
namespace {

constexpr uint64_t search_interval = 10 * os::millisecond;
/// Keeps the map true to the kernel's corrections of its clock, while no events come.
constexpr uint64_t sample_interval = os::second;
/// Starting a thread pays for about this much work.
constexpr uint64_t bytes_per_thread = 256U << 10U;

size_t most_threads() {
    constexpr uint64_t limit = 64;
    const std::string asked = os::environment("FURROW_COLLECTOR_THREADS");
    const uint64_t count = asked.empty() ? std::thread::hardware_concurrency() / 2
                                         : text::parse_count(asked, "FURROW_COLLECTOR_THREADS", limit);
    return std::clamp<uint64_t>(count, 1, limit);
}

}  // namespace

Collector::Collector(const std::filesystem::path& session, TraceSettings settings,
                     const std::filesystem::path& output)
    : folder_(session),
      buffers_(folder_.subdirectory("buffers")),
      progress_(folder_.subdirectory("progress")),
      output_(output),
      settings_(std::move(settings)),
      config_(folder_),
      status_(folder_),
      times_(config_.session().clock),
      workspaces_(most_threads()) {
    times_.persist_in(folder_, 0600);
    times_.sample();
}

template <typename Action>
void Collector::for_each_channel(Action action) const {
    for (const auto& [name, set] : sets_) {
        for (const auto& channel : set.channels()) action(*channel);
    }
}

void Collector::find_buffers() {
    constexpr std::string_view suffix = ".registry";
    searched_at_ = os::monotonic_now();
    config_.refresh();
    const SessionParts parts{config_, settings_, buffers_, progress_, output_};
    for (const std::string& file : buffers_.names()) {
        if (!file.ends_with(suffix)) continue;
        const std::string name = file.substr(0, file.size() - suffix.size());
        // One user's odd files must not keep the collector from the others'.
        try {
            auto set = sets_.find(name);
            if (set == sets_.end())
                set = sets_.try_emplace(name, parts, name, buffers_.open(file, O_RDONLY)).first;
            set->second.refresh();
            set->second.find_rings();
        } catch (const SystemError& error) {
            if (failures_.size() < 100) failures_.insert(error.what());
        }
    }
}

void Collector::collect(bool thoroughly) {
    if (thoroughly || os::monotonic_now() - searched_at_ >= search_interval) find_buffers();
    std::vector<Job> jobs;
    for_each_channel([&](ChannelCollector& channel) { channel.observe(times_, jobs); });
    plan_next_round(jobs);
    if (!jobs.empty() || os::monotonic_now() - times_.latest() >= sample_interval) {
        // After the heads: a rule and a description come before the records that need them, and so does a
        // record's time before this sample.
        config_.refresh();
        for (auto& [name, set] : sets_) set.refresh();
        times_.sample();
        run(jobs);
    }
    const uint64_t now = os::monotonic_now();
    for_each_channel([now](ChannelCollector& channel) { channel.report_refusals(now); });
}

/// Comes back by itself a little before the busiest lane would call, at the rate just seen. That spares the
/// writer the system call, and the scheduler the idea that the two belong on one CPU.
void Collector::plan_next_round(const std::vector<Job>& jobs) {
    const uint64_t now = os::monotonic_now();
    const auto interval = static_cast<double>(now - std::exchange(observed_at_, now));
    double pressure = 0;
    for (const Job& job : jobs) pressure = std::max(pressure, job.lane->pressure());
    due_at_ = pressure < 0.1 ? UINT64_MAX : now + static_cast<uint64_t>(interval * 0.6 / pressure);
}

void Collector::run(std::vector<Job>& jobs) {
    uint64_t bytes = 0;
    for (const Job& job : jobs) bytes += job.lane->observed_bytes();
    const size_t threads = std::min({workspaces_.size(), jobs.size(), bytes / bytes_per_thread});
    // Relaxed: it only hands out the jobs. Starting and joining the threads orders all else.
    std::atomic<size_t> next{0};
    const auto work = [&](Workspace& workspace) {
        for (size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < jobs.size();) {
            jobs[index].lane->drain(jobs[index].transcoder, workspace);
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
}

// Sequentially consistent, in both: whoever comes second sees what the other has stored.
void Collector::rest(uint64_t nanoseconds) {
    constexpr uint64_t shortest_rest = 200 * os::microsecond;
    const uint64_t until_due = due_at_ - std::min(due_at_, os::monotonic_now());
    nanoseconds = std::min(nanoseconds, std::max(until_due, shortest_rest));
    status_->collector_sleeps.store(1);
    bool is_needed = woken_.exchange(false);
    for_each_channel(
        [&](const ChannelCollector& channel) { is_needed = is_needed || channel.is_pressing(); });
    if (!is_needed) os::futex_wait(&status_->collector_sleeps, 1, nanoseconds);
    status_->collector_sleeps.store(0);
}

void Collector::wake() noexcept {
    woken_.store(true);
    status_->collector_sleeps.store(0);
    os::futex_wake(&status_->collector_sleeps);
}

void Collector::stop_recording() {
    status_->recording.store(0);
    // The first round finds the lanes; after the withdrawal none of them grows.
    collect(true);
    for_each_channel([](const ChannelCollector& channel) { channel.withdraw_room(); });
    collect();
}

bool Collector::has_programs() const noexcept {
    return std::any_of(sets_.begin(), sets_.end(),
                       [](const auto& entry) { return entry.second.has_programs(); });
}

Report Collector::report() const {
    Report report;
    report.failures = failures_;
    for_each_channel([&](const ChannelCollector& channel) {
        report.tally += channel.tally();
        report.largest_refused = std::max(report.largest_refused, channel.largest_refused());
    });
    for (const auto& [name, set] : sets_) {
        if (std::string failure = set.failure(); !failure.empty()) report.failures.insert(std::move(failure));
        report.notices.insert(set.catalog().notices().begin(), set.catalog().notices().end());
        for (const Catalog::Event& event : set.catalog().events()) {
            report.events.emplace(event.layout.event_class.name, event.level());
        }
    }
    return report;
}

}  // namespace furrow::collector
