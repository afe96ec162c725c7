#include "collector/collector.hpp"

#include "collector/sinks/folder_sink.hpp"
#include "collector/sinks/relay_sink.hpp"
#include "os/error.hpp"
#include "os/futex.hpp"
#include "os/host.hpp"
#include "os/step.hpp"
#include "os/time_namespace.hpp"
#include "text/quantity.hpp"

namespace furrow::collector {
namespace {

constexpr uint64_t search_interval = 10 * os::millisecond;
/// Sampling while no events come keeps the TimeMap in step with the kernel's clock corrections.
constexpr uint64_t sample_interval = os::second;
/// A flight recorder or live session keeps the buffers of this many processes that have ended.
constexpr size_t max_held_sets = 16;

/// The limit on the buffers of ended processes whose events a relay has not acknowledged.
constexpr size_t max_undelivered_sets = 64;

std::unique_ptr<Sink> open_sink(const std::string& output, const session::TraceSettings& settings,
                                uint32_t live_timer, CheckpointFile& checkpoint) {
    if (!relay::is_url(output)) return std::make_unique<FolderSink>(output, checkpoint);
    return std::make_unique<RelaySink>(relay::Address::parse(output), settings, live_timer, checkpoint);
}

}  // namespace

Collector::Collector(const std::filesystem::path& session, session::TraceSettings settings,
                     const std::string& output, uint32_t live_timer)
    : folder_(session),
      role_(folder_),
      buffers_(folder_.subdirectory("buffers")),
      progress_(folder_.subdirectory("progress")),
      settings_(std::move(settings)),
      config_(folder_),
      checkpoint_(progress_.open("ledger", O_RDWR | O_CREAT), {.epoch_offset = settings_.epoch_offset}),
      sink_(open_sink(output, settings_, live_timer, checkpoint_)),
      times_(config_.session().clock, settings_.namespace_offset),
      sets_({config_, settings_, checkpoint_, *sink_, buffers_, &progress_}),
      viewers_(*sink_, sets_, live_timer),
      holds_(!sink_->keeps_anything()) {
    settings_.epoch_offset = checkpoint_.epoch_offset;
    times_.load(folder_);
    times_.persist_in(folder_);
    times_.sample();
    linked_at_ = times_.now();
}

std::vector<std::string> Collector::search() {
    searched_at_ = os::monotonic_now();
    // Before the search, which then finds all the rings that those processes made.
    std::vector<std::string> abandoned = sets_.abandoned();
    config_.refresh();
    if (config_.mend())
        sets_.note((folder_.path() / "control/config").string() +
                   " was damaged and has been restored; programs that started meanwhile are recorded "
                   "only from the session's next change");
    sets_.find();
    return abandoned;
}

// Whatever this looks for needs a sign in read_signs() too, or a dozing collector would miss it.
void Collector::run_round(Effort effort) {
    tend_link();
    const bool is_live = viewers_.is_live();
    const uint64_t begun = is_live ? times_.now() : 0;
    // Live viewers must hear of a new stream before the others have passed its first event.
    const bool searches =
        effort != Effort::routine || is_live || os::monotonic_now() - searched_at_ >= search_interval;
    const std::vector<std::string> abandoned = searches ? search() : std::vector<std::string>();
    std::vector<Job> jobs;
    sets_.for_each_channel([&](ChannelCollector& channel) { channel.observe(times_, jobs); });
    has_backlog_ = !holds_ && !jobs.empty();
    if (holds_ || !sink_->is_open()) {
        for (const Job& job : std::exchange(jobs, {})) job.lane->keep_count();
    }
    plan_next_round(jobs);
    write_out(jobs, effort);
    const uint64_t now = times_.now();
    sets_.for_each_channel([now](ChannelCollector& channel) { channel.report_refusals(now); });
    if (due_at_ != 0) viewers_.tell_quiet_streams(begun, effort != Effort::routine);
    sink_->wait_for_acknowledgement(0);
    // A live viewer never learns of streams that are closed before it has asked for new ones.
    remove_abandoned(abandoned, holds_ || is_live ? max_held_sets : 0);
}

void Collector::sample_clock() {
    const uint64_t restarts = times_.restarts();
    times_.sample();
    if (times_.restarts() != restarts)
        sets_.for_each_channel([this](const ChannelCollector& channel) { channel.mark_restart(times_); });
}

void Collector::write_out(const std::vector<Job>& jobs, Effort effort) {
    viewers_.announce_streams();
    if (jobs.empty() && effort == Effort::routine && times_.age() < sample_interval) return;
    // Refresh after loading the heads: each observed record then has its rule and its description, and is
    // older than the clock sample below.
    config_.refresh();
    sets_.refresh();
    if (!jobs.empty()) replace_deleted_traces();
    sample_clock();
    effort == Effort::complete ? workers_.drain_all(jobs, *sink_) : workers_.drain(jobs);
    if (std::ranges::any_of(jobs, [](const Job& job) { return job.lane->observed_bytes() != 0; }))
        due_at_ = 0;
}

void Collector::tend_link() {
    const bool is_new = sink_->tend(is_recording() || has_backlog_, total().bytes);
    sink_->allow_waiting();
    // Before anything is sent on a new connection, which counts its own acknowledgements.
    sets_.take_acknowledgements();
    if (is_new && has_started()) {
        search();
        sets_.take_acknowledgements();
        // The events since the break are still in the buffers, so only older records are repeated.
        begin_chunk(ended_processes(), linked_at_, linked_at_);
        // A relay that cannot write hangs up at the metadata, while the events are still safe here.
        viewers_.announce_streams();
        sink_->wait_for_acknowledgement();
    }
    if (sink_->is_open()) linked_at_ = times_.now();
}

void Collector::deliver() {
    // This round finds out whether the link is still open.
    collect(true);
    try {
        if (has_backlog_) sink_->open();
    } catch (const Error&) {
        // report() describes the broken link.
    }
    run_round(Effort::complete);
    sink_->wait_for_acknowledgement();
    sets_.take_acknowledgements();
}

void Collector::replace_deleted_traces() {
    sets_.for_each_set([this](BufferSet& set) {
        if (set.replace_deleted_trace())
            sets_.note("the trace's folder " + set.folder().subfolder() +
                       " was deleted while it was being written, and has been begun anew");
    });
}

void Collector::remove_abandoned(const std::vector<std::string>& abandoned, size_t kept) {
    for (size_t index = 0; index + kept < abandoned.size(); ++index) {
        const BufferSet& set = sets_.at(abandoned[index]);
        if (!holds_ && set.undelivered_events() != 0) {
            if (index + max_undelivered_sets >= abandoned.size()) continue;
            for (const auto& channel : set.channels()) channel->give_up();
        }
        sets_.remove(abandoned[index]);
    }
}

/// Schedules the next round a little before the busiest lane would wake the collector, at the rate just seen.
/// That saves the writer a system call, and keeps the scheduler from putting both on one CPU.
void Collector::plan_next_round(const std::vector<Job>& jobs) {
    const uint64_t now = os::monotonic_now();
    const auto interval = static_cast<double>(now - std::exchange(observed_at_, now));
    double pressure = 0;
    for (const Job& job : jobs) pressure = std::max(pressure, job.lane->pressure());
    due_at_ = pressure < 0.1 ? UINT64_MAX : now + static_cast<uint64_t>(interval * 0.6 / pressure);
}

void Collector::run(const Round& round) {
    while (const std::optional<uint64_t> nanoseconds = round()) sleep(*nanoseconds);
}

// Sequentially consistent, here and in wake(): whoever comes second sees what the other has stored.
void Collector::sleep(uint64_t nanoseconds) {
    constexpr uint64_t shortest_sleep = 200 * os::microsecond;
    const bool may_doze = std::exchange(may_doze_, false) && !has_backlog_ && !sets_.has_unfinished_files() &&
                          due_at_ == UINT64_MAX && sink_->medium() != Medium::network;
    const uint64_t until_due = due_at_ - std::min(due_at_, os::monotonic_now());
    nanoseconds = std::min(nanoseconds, std::max(until_due, shortest_sleep));
    if (!sink_->is_open() && (is_recording() || has_backlog_)) {
        // Nothing can be drained without the link, so ignore the writers' wake-ups.
        return os::sleep_for(std::min(nanoseconds, 50 * os::millisecond));
    }
    // The sooner events are acknowledged, the fewer count as lost if the relay goes.
    if (due_at_ == UINT64_MAX && sink_->wait_for_acknowledgement(5 * os::millisecond))
        sets_.take_acknowledgements();
    role_.status().collector_sleeps.store(1);
    bool is_needed = woken_.exchange(false);
    sets_.for_each_channel(
        [&](const ChannelCollector& channel) { is_needed = is_needed || channel.is_pressing(); });
    if (!is_needed && may_doze) {
        doze(nanoseconds);
    } else if (!is_needed) {
        os::futex_wait(&role_.status().collector_sleeps, 1, nanoseconds);
    }
    role_.status().collector_sleeps.store(0);
}

void Collector::read_signs(Signs& signs) {
    signs.clear();
    signs.add_file(buffers_.descriptor());
    signs.add_file(config_.file().descriptor());
    sets_.for_each_set([&](const BufferSet& set) { set.add_signs(signs); });
}

/// A round runs on cold caches here, and costs several times as much as a look at the signs. They count only
/// if they were the same before the last round, which has then seen all that they tell of, even within one
/// tick of the files' clock.
void Collector::doze(uint64_t nanoseconds) {
    constexpr uint64_t longest_doze = 30 * os::second;
    // Any event brings a round, and so a sample, soon after it.
    constexpr uint64_t dozing_sample_interval = 5 * os::second;
    Signs now;
    read_signs(now);
    const bool is_settled = now == signs_ && searched_at_ >= signs_read_at_ + search_interval;
    if (now != signs_) {
        signs_ = now;
        signs_read_at_ = os::monotonic_now();
    }
    while (os::futex_wait(&role_.status().collector_sleeps, 1, nanoseconds) == ETIMEDOUT && is_settled &&
           os::monotonic_now() - searched_at_ < longest_doze) {
        read_signs(now);
        if (now != signs_) break;
        if (times_.age() >= dozing_sample_interval) sample_clock();
    }
}

void Collector::wake() noexcept {
    woken_.store(true);
    role_.status().collector_sleeps.store(0);
    os::futex_wake(&role_.status().collector_sleeps);
}

// Sequentially consistent, like all that follows: none of it is on an event's path.
void Collector::start_recording() {
    sink_->open();
    tend_link();
    if (const std::string trouble = sink_->trouble(); !trouble.empty()) throw Error(trouble);
    if (!has_started()) {
        checkpoint_.begin_now();
        checkpoint_.save();
    }
    sets_.for_each_set([](BufferSet& set) { set.replace_deleted_trace(); });
    ask_for_state_dump();
    role_.status().recording.store(1);
}

void Collector::flush() {
    collect(true);
    sink_->wait_for_acknowledgement();
}

void Collector::ask_for_state_dump() noexcept { role_.status().dump_serial.fetch_add(1); }

bool Collector::is_recording() const noexcept { return role_.status().recording.load() != 0; }

void Collector::stop_recording() {
    role_.status().recording.store(0);
    // The first round finds the lanes. After stop_writers() none of them grows.
    collect(true);
    sets_.for_each_channel([](const ChannelCollector& channel) { channel.stop_writers(); });
    deliver();
}

Collector::Processes Collector::ended_processes() {
    Processes ended;
    sets_.for_each_set([&](const BufferSet& set) { ended[&set] = set.retained_records().ended_processes(); });
    return ended;
}

/// Starts the chunk with the retained records older than `until`, except those of `ended` processes. Their
/// timestamps are raised to at least `turn`.
void Collector::begin_chunk(const Processes& ended, uint64_t turn, uint64_t until) {
    sets_.for_each_stream([](StreamWriter& stream) { stream.enter_chunk(); });
    sets_.for_each_set([&](BufferSet& set) {
        set.rewrite_metadata();
        RetainedRecords kept = set.retained_records();
        if (ended.contains(&set)) kept.leave_out(ended.at(&set));
        for (const auto& channel : set.channels()) channel->repeat(kept, times_, turn, until);
    });
    // Repeated records do not count towards the chunk's size.
    checkpoint_.bytes_before = total().bytes;
    checkpoint_.save();
}

std::string Collector::rotate() {
    sink_->open();
    // Before the last round: the next chunk has nothing older, and nothing of those that have ended.
    const uint64_t turn = times_.now();
    const Processes ended = ended_processes();
    deliver();
    std::string archive = sink_->rotate(total().bytes);
    FURROW_STEP("collector.chunk_archived");
    begin_chunk(ended, turn, UINT64_MAX);
    return archive;
}

void Collector::clear() {
    collect(true);
    sink_->prepare_to_delete();
    remove_abandoned(sets_.abandoned(), 0);
    sets_.for_each_channel([](ChannelCollector& channel) { channel.clear(); });
    sets_.clear();
    checkpoint_.bytes_before = 0;
    checkpoint_.save();
    sink_->delete_current();
    sets_.for_each_set([this](BufferSet& set) {
        set.rewrite_metadata();
        // A snapshot repeats them for itself.
        if (holds_) return;
        RetainedRecords kept = set.retained_records();
        kept.leave_out(kept.ended_processes());
        for (const auto& channel : set.channels()) channel->repeat(kept, times_, times_.now(), UINT64_MAX);
    });
}

uint64_t Collector::reclaim(uint32_t channel, Reclamation wanted) {
    uint64_t bytes = 0;
    sets_.for_each_channel([&](ChannelCollector& each) {
        bytes += each.number() == channel ? each.reclaim(wanted, holds_) : 0;
    });
    return bytes;
}

void Collector::preallocate(uint32_t channel) {
    sets_.for_each_channel([channel](ChannelCollector& each) {
        if (each.number() == channel) each.preallocate();
    });
}

void Collector::regenerate_metadata() {
    if (viewers_.is_live())
        throw Error("the metadata of a live session cannot be regenerated, since viewers are using it");
    if (settings_.plug_in.frequency == 0)
        settings_.epoch_offset = checkpoint_.epoch_offset =
            os::monotonic_epoch_offset() + os::time_namespace_offset - settings_.namespace_offset;
    checkpoint_.save();
    sets_.for_each_set([](BufferSet& set) { set.regenerate_metadata(); });
    sink_->wait_for_acknowledgement();
}

std::string Collector::finish() {
    stop_recording();
    if (!holds_ && sets_.undelivered_events() != 0) {
        if (const std::string trouble = sink_->trouble(); !trouble.empty()) sets_.note_failure(trouble);
        sets_.for_each_channel([](ChannelCollector& channel) { channel.give_up(); });
    }
    sets_.for_each_channel([](const ChannelCollector& channel) { channel.free_memory(); });
    FURROW_STEP("collector.finished");
    if (checkpoint_.chunk == 0)
        sets_.for_each_set([this](const BufferSet& set) { set.repeat_overwritten(times_); });
    return sink_->finish(total().bytes);
}

Report Collector::report() const {
    Report report = sets_.report();
    report.is_streamed = sink_->medium() == Medium::network;
    if (const std::string history = sink_->history(); !history.empty()) report.notices.insert(history);
    const std::string trouble = sink_->trouble();
    const uint64_t waiting = sets_.undelivered_events();
    if (trouble.empty() || (waiting == 0 && !is_recording())) return report;
    (is_recording() ? report.notices : report.failures)
        .insert(trouble + "; it gets " + text::count_of(waiting, "waiting event") + " when it returns. " +
                (is_recording()
                     ? "What does not fit in the buffers until then is lost, unless the channel blocks"
                     : "They are lost if the session is destroyed first"));
    return report;
}

uint64_t Collector::take_snapshot_number() {
    const uint64_t number = checkpoint_.snapshots++;
    checkpoint_.save();
    return number;
}

}  // namespace furrow::collector
