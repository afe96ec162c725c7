#include "collector/sinks/relay_sink.hpp"

#include <fmt/core.h>

#include "collector/sinks/relay_trace.hpp"
#include "os/clock.hpp"
#include "os/error.hpp"

namespace furrow::collector {
namespace {

/// How long a round waits for a slow relay, before the collector sees to its commands.
constexpr uint64_t round_timeout = 200 * os::millisecond;
/// Commands give up on a relay that has taken nothing for so long.
constexpr uint64_t command_timeout = 3 * os::second;
constexpr uint64_t retry_interval = 250 * os::millisecond;
constexpr uint64_t short_life = 2 * os::second;
constexpr unsigned max_doublings = 7;

bool has_date(const std::string& name) {
    tm parts{};
    const char* end = strptime(name.c_str(), "auto-%Y%m%d-%H%M%S", &parts);
    return end != nullptr && name.size() >= sizeof "auto-YYYYMMDD-HHMMSS" - 1;
}

}  // namespace

RelaySink::RelaySink(relay::Address address, const session::TraceSettings& settings, uint32_t live_timer,
                     CheckpointFile& checkpoint, std::string snapshot)
    : address_(std::move(address)),
      facts_{settings.name,           settings.host,
             address_.path,           settings.creation_time().value_or(std::time(nullptr)),
             has_date(settings.name), live_timer},
      checkpoint_(checkpoint),
      snapshot_(std::move(snapshot)) {}

std::unique_ptr<TraceSink> RelaySink::make_trace(const std::string& subfolder) {
    // A folder's name includes its process's start time, so old names do not recur.
    if (subfolders_.size() > 4096) subfolders_.clear();
    subfolders_.insert(subfolder);
    return std::make_unique<RelayTrace>(*this, subfolder);
}

void RelaySink::start_connecting() {
    relay::SessionFacts facts = facts_;
    if (checkpoint_.connections > 0) {
        facts.created = std::max<time_t>(std::time(nullptr), checkpoint_.connection_date + 1);
        facts.name_has_date = false;
        if (!facts.path.empty()) facts.path += fmt::format("/resumed-{}", checkpoint_.connections);
    }
    next_date_ = facts.created;
    connecting_ =
        std::async(std::launch::async | std::launch::deferred, relay::Client::connect, address_, facts);
}

/// Waits for the attempt under way.
void RelaySink::take_connection() {
    try {
        client_ = connecting_.get();
    } catch (const Error& error) {
        cause_ = error.what();
        next_attempt_ = os::monotonic_now() + retry_interval;
        return;
    }
    // Before any file is made: a successor must not choose the same folder.
    if (checkpoint_.connections++ > 0) checkpoint_.begin_next_chunk(checkpoint_.bytes_before);
    checkpoint_.connection_date = next_date_;
    checkpoint_.save();
    client_->open_chunk(checkpoint_.chunk, snapshot_);
    folder_ = client_->folder();
    connected_at_ = os::monotonic_now();
    is_new_ = true;
    has_rotated_ = false;
}

void RelaySink::open() {
    exchange(0);
    if (client_) return;
    // An attempt that has ended may have failed long ago.
    if (connecting_.valid() && connecting_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        take_connection();
    if (client_) return;
    if (!connecting_.valid()) start_connecting();
    take_connection();
    if (!client_) throw Error(trouble());
}

bool RelaySink::tend(bool is_needed, uint64_t bytes) {
    exchange(0);
    if (!client_ && !connecting_.valid() && is_needed && os::monotonic_now() >= next_attempt_)
        start_connecting();
    if (connecting_.valid() && connecting_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout)
        take_connection();
    if (is_new_) checkpoint_.bytes_before = bytes;
    return std::exchange(is_new_, false);
}

void RelaySink::exchange(uint64_t nanoseconds) {
    try {
        if (client_) client_->exchange(nanoseconds);
    } catch (const Error& error) {
        drop_connection(error.what());
    }
}

/// Each connection leaves a folder behind, so a relay that keeps dropping them is tried ever more rarely.
void RelaySink::drop_connection(const std::string& cause) {
    client_.reset();
    cause_ = cause;
    const uint64_t now = os::monotonic_now();
    short_lives_ = now - connected_at_ < short_life ? std::min(short_lives_ + 1, max_doublings) : 0;
    if (short_lives_ < 2) return;
    next_attempt_ = now + (retry_interval << short_lives_);
    cause_ += " (it drops each connection, as it does when its disk is full)";
}

void RelaySink::publish_streams() {
    if (client_ && std::exchange(has_unpublished_streams_, false)) client_->publish_streams();
}

bool RelaySink::is_moving() const { return client_ && client_->connection().stalled_for() < command_timeout; }

bool RelaySink::allow_waiting() {
    waits_until_ = os::monotonic_now() + round_timeout;
    return is_moving();
}

bool RelaySink::wait_for_space() {
    for (uint64_t now = 0; client_ && !client_->connection().has_sent_all(); exchange(waits_until_ - now)) {
        now = os::monotonic_now();
        if (now >= waits_until_) return false;
    }
    return client_ != nullptr;
}

bool RelaySink::wait_for_acknowledgement(uint64_t nanoseconds) {
    const uint64_t start = os::monotonic_now();
    publish_streams();
    for (uint64_t pause = 0; client_ && !client_->is_acknowledged();) {
        // The relay has answered every query with "still pending", so back off.
        if (client_->connection().is_answered()) {
            os::sleep_for(pause);
            pause = std::min(pause * 2 + 100 * os::microsecond, 10 * os::millisecond);
        }
        client_->ask_for_confirmation();
        const uint64_t left = nanoseconds - std::min(nanoseconds, os::monotonic_now() - start);
        exchange(std::min(left, 50 * os::millisecond));
        if (left == 0 || !is_moving()) break;
    }
    return client_ && client_->is_acknowledged();
}

void RelaySink::require_acknowledged() {
    if (!wait_for_acknowledgement()) throw Error(trouble());
}

std::string RelaySink::trouble() const {
    if (is_moving() || (!client_ && cause_.empty())) return "";
    return fmt::format("cannot reach the relay at {}: {}", address_.url(),
                       client_ ? "it does not answer" : cause_);
}

std::string RelaySink::history() const {
    if (checkpoint_.connections < 2 || folder_.empty()) return "";
    return "the connection to the relay was broken, and the trace goes on in " + location();
}

std::string RelaySink::rotate(uint64_t bytes) {
    require_acknowledged();
    client_->turn_chunk(relay::Fate::archive);
    checkpoint_.begin_next_chunk(bytes);
    checkpoint_.save();
    has_rotated_ = true;
    // The streams are in the next chunk whatever becomes of this, so the caller has to carry on.
    return archive_location();
}

/// For a session's first archive, the relay reports only the session's folder.
std::string RelaySink::archive_location() {
    const bool is_known = wait_for_acknowledgement() && client_->closed_chunk() != folder_;
    return address_.location_of(is_known ? client_->closed_chunk() : folder_ + "/archives");
}

void RelaySink::prepare_to_delete() {
    open();
    require_acknowledged();
    if (!client_->may_erase()) throw Error("the relay at " + address_.url() + " does not allow clearing");
}

void RelaySink::delete_current() {
    if (!client_) return;
    client_->turn_chunk(relay::Fate::erase);
    checkpoint_.begin_next_chunk(0);
    checkpoint_.save();
    wait_for_acknowledgement();
}

std::string RelaySink::finish(uint64_t bytes) {
    if (!wait_for_acknowledgement()) return "";
    const bool is_dropped = has_rotated_ && bytes == checkpoint_.bytes_before && client_->may_erase();
    client_->close_chunk(is_dropped     ? relay::Fate::erase
                         : has_rotated_ ? relay::Fate::archive
                                        : relay::Fate::leave);
    return wait_for_acknowledgement() && has_rotated_ && !is_dropped ? archive_location() : "";
}

}  // namespace furrow::collector
