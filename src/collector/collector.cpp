#include "collector/collector.hpp"

#include "os/futex.hpp"
#include "os/host.hpp"
#include "os/step.hpp"

namespace furrow::collector {
namespace {

constexpr uint64_t search_interval = 10 * os::millisecond;
/// Keeps the map true to the kernel's corrections of its clock, while no events come.
constexpr uint64_t sample_interval = os::second;
/// How many processes that have ended a flight recorder still has the buffers of.
constexpr size_t most_held_sets = 16;

}  // namespace

Collector::Collector(const std::filesystem::path& session, TraceSettings settings,
                     std::optional<std::filesystem::path> output)
    : folder_(session),
      role_(folder_),
      buffers_(folder_.subdirectory("buffers")),
      progress_(folder_.subdirectory("progress")),
      settings_(std::move(settings)),
      config_(folder_),
      chunks_(std::move(output), progress_.open("ledger", O_RDWR | O_CREAT),
              {.begun = Chunks::now(),
               .begun_monotonic = os::monotonic_now(),
               .epoch_offset = settings_.epoch_offset}),
      times_(config_.session().clock),
      sets_({config_, settings_, chunks_, buffers_, &progress_}),
      holds_(!chunks_.has_output()) {
    settings_.epoch_offset = chunks_.ledger().epoch_offset;
    times_.load(folder_);
    times_.persist_in(folder_, 0600);
    times_.sample();
}

void Collector::collect(bool thoroughly) {
    std::vector<std::string> abandoned;
    if (thoroughly || os::monotonic_now() - searched_at_ >= search_interval) {
        searched_at_ = os::monotonic_now();
        // Before the search, which then finds all the rings that those processes made.
        abandoned = sets_.abandoned();
        config_.refresh();
        if (config_.mend())
            sets_.note((folder_.path() / "control/config").string() +
                       " was damaged and has been restored; programs that started meanwhile are recorded "
                       "only from the session's next change");
        sets_.find();
    }
    std::vector<Job> jobs;
    sets_.for_each_channel([&](ChannelCollector& channel) { channel.observe(times_, jobs); });
    if (holds_) {
        for (const Job& job : std::exchange(jobs, {})) job.lane->keep_count();
    }
    plan_next_round(jobs);
    if (!jobs.empty() || thoroughly || os::monotonic_now() - times_.latest() >= sample_interval) {
        // After the heads: a rule and a description come before the records that need them, and so does a
        // record's time before this sample.
        config_.refresh();
        sets_.refresh();
        if (!jobs.empty()) replace_deleted_traces();
        times_.sample();
        workers_.drain(jobs);
    }
    const uint64_t now = times_.now();
    sets_.for_each_channel([now](ChannelCollector& channel) { channel.report_refusals(now); });
    remove_oldest(abandoned, holds_ ? most_held_sets : 0);
}

void Collector::replace_deleted_traces() {
    sets_.for_each_set([this](BufferSet& set) {
        if (set.replace_deleted_trace())
            sets_.note((chunks_.current() / set.folder().subfolder()).string() +
                       " was deleted while it was being written, and has been begun anew");
    });
}

void Collector::remove_oldest(const std::vector<std::string>& abandoned, size_t kept) {
    for (size_t index = 0; index + kept < abandoned.size(); ++index) sets_.remove(abandoned[index]);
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

// Sequentially consistent, in both: whoever comes second sees what the other has stored.
void Collector::rest(uint64_t nanoseconds) {
    constexpr uint64_t shortest_rest = 200 * os::microsecond;
    const uint64_t until_due = due_at_ - std::min(due_at_, os::monotonic_now());
    nanoseconds = std::min(nanoseconds, std::max(until_due, shortest_rest));
    role_.status().collector_sleeps.store(1);
    bool is_needed = woken_.exchange(false);
    sets_.for_each_channel(
        [&](const ChannelCollector& channel) { is_needed = is_needed || channel.is_pressing(); });
    if (!is_needed) os::futex_wait(&role_.status().collector_sleeps, 1, nanoseconds);
    role_.status().collector_sleeps.store(0);
}

void Collector::wake() noexcept {
    woken_.store(true);
    role_.status().collector_sleeps.store(0);
    os::futex_wake(&role_.status().collector_sleeps);
}

// Sequentially consistent, like all that follows: none of it is on an event's path.
void Collector::start_recording() {
    if (!has_started()) {
        chunks_.ledger().begun = Chunks::now();
        chunks_.ledger().begun_monotonic = os::monotonic_now();
        chunks_.save();
    }
    sets_.for_each_set([](BufferSet& set) { set.replace_deleted_trace(); });
    ask_for_state_dump();
    role_.status().recording.store(1);
}

void Collector::ask_for_state_dump() noexcept { role_.status().dump_serial.fetch_add(1); }

bool Collector::is_recording() const noexcept { return role_.status().recording.load() != 0; }

void Collector::stop_recording() {
    role_.status().recording.store(0);
    // The first round finds the lanes; after the withdrawal none of them grows.
    collect(true);
    sets_.for_each_channel([](const ChannelCollector& channel) { channel.stop_writers(); });
    collect(true);
}

std::filesystem::path Collector::rotate() {
    // Before the last round: the next chunk has nothing older, and nothing of those that have ended.
    const uint64_t turn = times_.now();
    std::map<const BufferSet*, std::set<pid_t>> ended;
    sets_.for_each_set([&](const BufferSet& set) { ended[&set] = set.kept_records().ended_processes(); });
    collect(true);
    std::filesystem::path archive = chunks_.rotate(sets_.bytes_written());
    FURROW_STEP("collector.chunk_archived");
    sets_.for_each_channel([](ChannelCollector& channel) { channel.enter_chunk(); });
    sets_.for_each_set([&](BufferSet& set) {
        set.rewrite_metadata();
        KeptRecords kept = set.kept_records();
        kept.leave_out(ended[&set]);
        for (const auto& channel : set.channels()) channel->repeat(kept, times_, turn);
    });
    // Repeats alone do not fill a chunk.
    chunks_.ledger().bytes_before = sets_.bytes_written();
    chunks_.save();
    return archive;
}

void Collector::clear() {
    collect(true);
    remove_oldest(sets_.abandoned(), 0);
    sets_.for_each_channel([](ChannelCollector& channel) { channel.clear(); });
    sets_.clear();
    chunks_.ledger().bytes_before = 0;
    chunks_.save();
    chunks_.delete_current();
    sets_.for_each_set([](BufferSet& set) { set.rewrite_metadata(); });
}

void Collector::regenerate_metadata() {
    if (settings_.plug_in.frequency == 0)
        settings_.epoch_offset = chunks_.ledger().epoch_offset = os::monotonic_epoch_offset();
    chunks_.save();
    sets_.for_each_set([](BufferSet& set) { set.rewrite_metadata(); });
}

std::optional<std::filesystem::path> Collector::finish() {
    stop_recording();
    sets_.for_each_channel([](const ChannelCollector& channel) { channel.free_memory(); });
    FURROW_STEP("collector.finished");
    if (ledger().chunk == 0) {
        sets_.for_each_set([this](const BufferSet& set) { set.repeat_overwritten(times_); });
        return std::nullopt;
    }
    if (chunk_bytes() > 0) return chunks_.rotate(sets_.bytes_written());
    chunks_.delete_current();
    return std::nullopt;
}

uint64_t Collector::take_snapshot_number() {
    const uint64_t number = chunks_.ledger().snapshots++;
    chunks_.save();
    return number;
}

}  // namespace furrow::collector
