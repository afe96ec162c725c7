#include "control/service.hpp"

#include <fmt/core.h>

#include <csignal>

#include "collector/collector.hpp"
#include "control/archives.hpp"
#include "control/mailbox.hpp"
#include "control/maps.hpp"
#include "control/programs.hpp"
#include "control/rotations.hpp"
#include "control/snapshots.hpp"
#include "os/process.hpp"
#include "os/step.hpp"
#include "os/time_namespace.hpp"
#include "sampler/sampler.hpp"
#include "session/files/output_folder.hpp"
#include "session/files/session_folder.hpp"
#include "session/model/edits.hpp"

namespace furrow::control {
namespace {

using Kind = Request::Kind;

/// Events are on disk this soon, however few there are.
constexpr uint64_t flush_interval = 500 * os::millisecond;
/// While the session is stopped, the collector wakes only to notice that its folder is gone.
constexpr uint64_t idle_interval = 5 * os::second;

// For the signal handler.
std::atomic<collector::Collector*> running_collector;
std::atomic<bool> is_terminated;

class Service {
public:
    Service(session::SessionEntry entry, const session::Settings& settings)
        : entry_(std::move(entry)),
          live_timer_(settings.live_timer),
          collector_(entry_.path(), settings.trace, settings.output, settings.live_timer),
          mailbox_(collector_.folder(), Mailbox::End::collector),
          archives_(settings.output) {
        if (const Reply last = mailbox_.reply(); last.is_done) answered_ = last.serial;
        period_seen_ = definition().rotation.microseconds;
        running_collector = &collector_;
        if (collector_.is_recording()) start_sampler();
    }
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    ~Service() { running_collector = nullptr; }

    void run() {
        collector_.run([this] { return round(); });
    }

private:
    std::optional<uint64_t> round() {
        if (is_terminated) {
            collector_.collect(true);
        } else if (!collector_.folder().exists()) {
            collector_.finish();
        } else if (answer()) {
            collector_.collect();
            const uint64_t until_due = std::min({rotate_if_due(), tend_memory(), tend_archives()});
            if (until_due == UINT64_MAX) collector_.allow_dozing();
            return std::min(round_interval(), until_due);
        }
        return std::nullopt;
    }

    const session::Definition& definition() {
        if (std::exchange(revision_, collector_.config().revision()) != collector_.config().revision())
            definition_ = session::decompile(collector_.config().blob());
        return definition_;
    }

    uint64_t round_interval() {
        if (!collector_.is_recording()) return idle_interval;
        if (definition().is_held) return os::second;
        uint64_t interval =
            live_timer_ == 0 ? flush_interval : std::min(flush_interval, live_timer_ * os::microsecond);
        for (const session::Channel& channel : definition().channels) {
            for (const uint64_t timer :
                 {channel.switch_timer, channel.read_timer, channel.monitor_timer, channel.watchdog_timer}) {
                if (channel.enabled && timer != 0) interval = std::min(interval, timer * os::microsecond);
            }
        }
        return interval;
    }

    /// Applies the channels' policies for memory. Returns the nanoseconds until that is due again.
    uint64_t tend_memory() {
        uint64_t until_due = UINT64_MAX;
        try {
            for (uint32_t number = 0; number < definition().channels.size(); ++number) {
                const session::Channel& channel = definition().channels[number];
                if (channel.is_preallocated != 0) collector_.preallocate(number);
                if (channel.reclaim_age == 0) continue;
                const uint64_t age = channel.reclaim_age == session::reclaim_when_consumed
                                         ? 0
                                         : channel.reclaim_age * os::microsecond;
                collector_.reclaim(number, {age, false});
                until_due = std::min(until_due, std::max(age / 2, 100 * os::millisecond));
            }
            if (os::monotonic_now() - folded_at_ >= flush_interval) {
                folded_at_ = os::monotonic_now();
                fold_ended_processes(collector_.folder(), definition());
            }
        } catch (const Error& error) {
            collector_.note_failure(error.what());
        }
        return collector_.has_started() ? until_due : UINT64_MAX;
    }

    /// Applies the policy for them if `has_new_chunk`, or if that has changed. Returns as tend_memory() does.
    uint64_t tend_archives(bool has_new_chunk = false, bool is_last_chance = false) {
        try {
            const session::ArchivePolicy policy = definition().archives;
            // Before the first start, the folder may hold the chunks of another session.
            if (collector_.has_started() && (std::exchange(policy_seen_, policy) != policy || has_new_chunk))
                archives_.apply(policy);
            archives_.tend(is_last_chance);
        } catch (const Error& error) {
            collector_.note_failure(error.what());
        }
        return archives_.is_busy() ? flush_interval : UINT64_MAX;
    }

    /// Returns warnings.
    std::vector<std::string> start_sampler() {
        if (definition().profile_rate == 0) return {};
        try {
            if (!sampler_) sampler_.emplace(collector_.folder(), definition(), true);
        } catch (const Error& error) {
            collector_.note_failure(error.what());
            return {std::string("there will be no profile: ") + error.what()};
        }
        if (sampler_->refusal() == 0) return sampler_->warnings();
        return {
            fmt::format("the kernel refuses perf_event_open ({}), so only programs that were started with "
                        "LD_PRELOAD=libfurrow-profile.so.1 FURROW_PROFILE_RATE={} are profiled",
                        sampler::explain_refusal(sampler_->refusal()), definition().profile_rate)};
    }

    std::string rotate() {
        if (sampler_) sampler_->flush();
        const uint64_t chunk = collector_.checkpoint().chunk;
        tell_triggers(entry_.run_directory, {entry_.name, chunk});
        std::string archive = collector_.rotate();
        tell_triggers(entry_.run_directory, {entry_.name, chunk, archive});
        tend_archives(true);
        return archive;
    }

    /// The last chunk of a session that has been rotated is archived too.
    std::string finish() {
        const uint64_t chunk = collector_.checkpoint().chunk;
        std::string archive = collector_.finish();
        if (!archive.empty()) {
            tell_triggers(entry_.run_directory, {entry_.name, chunk});
            tell_triggers(entry_.run_directory, {entry_.name, chunk, archive});
        }
        tend_archives(!archive.empty(), true);
        return archive;
    }

    void delete_buffers() const {
        for (const char* name : {"buffers", "progress"}) {
            const os::Directory folder = collector_.folder().subdirectory(name);
            for (const std::string& file : folder.names()) {
                if (file != "ledger") folder.remove(file);
            }
        }
    }

    /// Returns the nanoseconds until the next periodic rotation.
    uint64_t rotate_if_due() {
        const session::RotationSchedule schedule = definition().rotation;
        if (!collector_.is_recording() || definition().is_held || schedule.microseconds != period_seen_)
            not_before_ = os::host_monotonic_now();
        period_seen_ = schedule.microseconds;
        if (!collector_.is_recording() || definition().is_held || !collector_.can_rotate()) return UINT64_MAX;
        const uint64_t period = schedule.microseconds * os::microsecond;
        const auto age = [&] {
            return os::host_monotonic_now() - std::max(not_before_, collector_.checkpoint().begun_monotonic);
        };
        if ((period != 0 && age() >= period) ||
            (schedule.bytes != 0 && collector_.chunk_bytes() >= schedule.bytes)) {
            try {
                rotate();
            } catch (const Error& error) {
                if (collector_.can_rotate()) collector_.note_failure(error.what());
                not_before_ = os::host_monotonic_now();
            }
        }
        return period == 0 ? UINT64_MAX : period - std::min(period, age());
    }

    /// Returns false once this collector has to end.
    bool answer() {
        const Request request = mailbox_.request();
        if (request.kind == Kind::none || request.serial == answered_) return true;
        Reply reply{.serial = answered_ = request.serial};
        mailbox_.send(reply);
        FURROW_STEP("collector.request_taken");
        try {
            carry_out(request, reply);
        } catch (const std::exception& error) {
            reply.error = error.what();
        }
        FURROW_STEP("collector.request_done");
        if (request.kind == Kind::finish) session::remove_session(entry_);
        try {
            if (request.rings_doorbells) ring_doorbells(os::Directory(entry_.run_directory));
        } catch (const Error& error) {
            reply.error = error.what();
        }
        reply.is_done = true;
        mailbox_.send(reply);
        return request.kind != Kind::finish && request.kind != Kind::start_over;
    }

    void carry_out(const Request& request, Reply& reply) {
        const session::Settings settings = session::read_settings(collector_.folder());
        if (sampler_) {
            sampler_->flush();
            sampler_warnings_ = sampler_->warnings();
            if (request.kind == Kind::stop || request.kind == Kind::finish) sampler_.reset();
        }
        collector_.collect(true);
        switch (request.kind) {
            case Kind::profile: reply.diagnostics.warnings = start_sampler(); return;
            case Kind::start:
                require_reachable(settings.trace, settings.snapshot_output);
                if (!collector_.has_started() && settings.has_local_output())
                    reply.folder = session::move_former_trace_away(settings.output);
                session::prepare_own_buffers(collector_.folder());
                collector_.start_recording();
                // Send the metadata now, so that the trace decodes even if the relay dies.
                collector_.flush();
                tend_memory();
                return;
            case Kind::rotate:
                session::require_rotation(settings);
                reply.folder = rotate();
                return;
            case Kind::clear:
                if (collector_.has_started()) collector_.clear();
                return clear_counters(collector_.folder(), definition());
            case Kind::reclaim:
                reply.number = collector_.reclaim(request.channel, {request.age * os::microsecond, true});
                return;
            case Kind::start_over: return collector_.has_started() ? void() : delete_buffers();
            case Kind::regenerate_metadata: return collector_.regenerate_metadata();
            case Kind::ring: return;
            case Kind::dump_state: return collector_.ask_for_state_dump();
            case Kind::number_snapshot:
                reply.number = collector_.take_snapshot_number();
                reply.epoch_offset = collector_.settings().epoch_offset;
                return;
            case Kind::snapshot: return snapshot(settings.snapshot_output, request, reply);
            case Kind::stop: collector_.stop_recording(); break;
            case Kind::finish: reply.folder = finish(); break;
            default: break;
        }
        summarize(collector_.report(), reply);
    }

    void snapshot(session::SnapshotOutput output, const Request& request, Reply& reply) {
        if (output.folder.empty())
            throw Error(
                "the session has no snapshot output; name a folder, or add one with 'snapshot add-output'");
        if (!request.name.empty()) output.name = request.name;
        if (request.max_bytes != 0) output.max_bytes = request.max_bytes;
        const Snapshot taken = take_snapshot(collector_.folder(), collector_.settings(), output,
                                             collector_.take_snapshot_number());
        reply.folder = taken.folder;
        summarize(taken.report, reply);
    }

    void summarize(const collector::Report& report, Reply& reply) {
        reply.tallies.resize(definition().channels.size());
        for (const auto& [number, tally] : report.channels) {
            if (number < reply.tallies.size()) reply.tallies[number] = tally;
        }
        reply.diagnostics = explain(report, definition(), Remedies::for_session(collector_.folder().path()));
        std::ranges::copy(sampler_warnings_, std::back_inserter(reply.diagnostics.warnings));
    }

    session::SessionEntry entry_;
    uint64_t live_timer_;
    collector::Collector collector_;
    Mailbox mailbox_;
    ArchiveKeeper archives_;
    session::ArchivePolicy policy_seen_;
    /// While the session records a profile.
    std::optional<sampler::Sampler> sampler_;
    std::vector<std::string> sampler_warnings_;
    uint64_t answered_ = 0;

    session::Definition definition_;
    uint64_t revision_ = 0;
    /// A period counts from when it was set, and only while the session records.
    uint64_t period_seen_ = 0;
    uint64_t not_before_ = 0;
    uint64_t folded_at_ = 0;
};

}  // namespace

void prepare_collector_process() {
    os::raise_descriptor_limit();
    // With these ignored, a write that would raise one fails with an error instead.
    for (const int ignored : {SIGPIPE, SIGXFSZ, SIGHUP}) signal(ignored, SIG_IGN);
}

void serve(const session::SessionEntry& session) {
    prepare_collector_process();
    for (const int ending : {SIGTERM, SIGINT}) {
        signal(ending, [](int /*number*/) {
            is_terminated = true;
            if (collector::Collector* collector = running_collector) collector->wake();
        });
    }
    Service service(session, session::read_settings(os::Directory(session.path())));
    os::report_ready();
    service.run();
}

}  // namespace furrow::control
