#include "triggers/session_watcher.hpp"

#include "control/buffer_usage.hpp"
#include "control/control.hpp"
#include "control/rotations.hpp"
#include "os/process.hpp"
#include "os/spool.hpp"
#include "session/model/codec.hpp"

namespace furrow::triggers {
namespace {

/// For a session that is not there, or has no monitor timer.
constexpr uint64_t usual_sample_interval = 250 * os::millisecond;

Capture amount(const char* name, uint64_t value) {
    return {name, Capture::Form::number, std::to_string(value)};
}

Notification notification_of(const Condition& condition, std::vector<Capture> captures) {
    return {0, static_cast<int64_t>(os::read_clock(CLOCK_REALTIME)), condition.name(), std::move(captures)};
}

void fire_once(Actions& actions, const Notification& notification) {
    const uint64_t match = actions.counts().matches + 1;
    actions.fire(match, {{match, notification}});
}

void watch_rotations(Actions& actions) {
    const Condition& condition = actions.trigger().condition;
    const os::Spool spool(actions.folder().subdirectory(control::rotations_spool));
    os::report_ready();
    for (;; spool.wait(os::second)) {
        const os::File lock = actions.folder().lock();
        if (!actions.is_wanted()) return;
        for (const std::string& message : spool.take()) {
            const auto news =
                message.empty() ? control::RotationNews() : session::decode<control::RotationNews>(message);
            if (news.session != condition.session ||
                news.archive.empty() != (condition.kind == Condition::Kind::rotation_starts))
                continue;
            std::vector<Capture> captures{amount("id", news.chunk)};
            if (!news.archive.empty()) captures.push_back({"archive", Capture::Form::text, news.archive});
            fire_once(actions, {0, static_cast<int64_t>(news.time), condition.name(), std::move(captures)});
        }
    }
}

struct Sample {
    /// Its `event` is empty unless the condition holds.
    Notification holding = {};
    /// Nanoseconds until the next sample.
    uint64_t interval = usual_sample_interval;
};

Sample take_sample(const Condition& condition) {
    const session::SessionEntry entry = session::find_session(condition.session);
    const os::Directory folder(entry.path());
    const session::Definition definition = session::decompile(session::ConfigFile(folder).blob());
    Sample sample;
    if (!definition.has_started) return sample;
    uint64_t timer = UINT64_MAX;
    for (const session::Channel& channel : definition.channels) {
        if (channel.monitor_timer != 0 && (!condition.is_on_usage() || channel.name == condition.channel))
            timer = std::min(timer, channel.monitor_timer);
    }
    if (timer != UINT64_MAX) sample.interval = std::max(timer * os::microsecond, 10 * os::millisecond);
    if (!condition.is_on_usage()) {
        const std::vector<collector::Tally> tallies = control::Control(entry).report().tallies;
        if (tallies.empty()) throw control::CollectorError("the collector does not answer");
        uint64_t bytes = 0;
        for (const collector::Tally& tally : tallies) bytes += tally.bytes;
        if (bytes >= condition.threshold)
            sample.holding = notification_of(condition, {amount("consumed_size", bytes)});
    } else if (const session::Channel* channel = definition.find_channel(condition.channel)) {
        const auto channels = control::measure_buffers(folder);
        uint64_t usage = 0;
        for (const control::BufferUsage& each : channels.at(channel - definition.channels.data()))
            usage = std::max(usage, each.unread);
        const uint64_t threshold =
            condition.has_ratio()
                ? static_cast<uint64_t>(condition.ratio * static_cast<double>(channel->buffer_size()))
                : condition.threshold;
        if (condition.kind == Condition::Kind::usage_high ? usage >= threshold : usage <= threshold)
            sample.holding = notification_of(
                condition, {amount("usage", usage), amount("capacity", channel->buffer_size())});
    }
    return sample;
}

/// The trigger fires when its condition comes to hold, and then not again until it has ceased to.
void watch_threshold(Actions& actions) {
    os::report_ready();
    for (;;) {
        Sample sample;
        try {
            sample = take_sample(actions.trigger().condition);
        } catch (const control::CollectorError&) {
            sample.holding = actions.counts().holding;
        } catch (const Error&) {
            // There is no such session now.
        }
        if (const os::File lock = actions.folder().lock(); actions.is_wanted()) {
            const bool has_held = !std::exchange(actions.counts().holding, sample.holding).event.empty();
            if (has_held) actions.save();
            if (!has_held && !sample.holding.event.empty()) fire_once(actions, sample.holding);
        }
        for (uint64_t left = sample.interval; left > 0; left -= std::min(left, os::second)) {
            if (!actions.is_wanted()) return;
            os::sleep_for(std::min(left, os::second));
        }
    }
}

}  // namespace

void watch_session(Actions& actions) {
    const session::CollectorRole role(actions.folder());
    actions.trigger().condition.is_on_rotation() ? watch_rotations(actions) : watch_threshold(actions);
}

}  // namespace furrow::triggers
