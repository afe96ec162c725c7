#include "session/model/edits.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "os/error.hpp"
#include "session/model/contexts.hpp"
#include "session/model/names.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::session {
namespace {

constexpr size_t max_channels = 256;
constexpr size_t max_rules = 20'000;
/// LTTng's default size, for a channel that gives only the number of its sub-buffers.
constexpr uint64_t lttng_subbuffer_size = 512U << 10U;
constexpr uint64_t process_buffer_size = 4U << 20U;

Tracker::Value parse_tracked(shm::Attribute attribute, const std::string& text) {
    constexpr const char* options[] = {"--vpid", "--vuid", "--vgid"};
    return {parse_id(attribute, text, options[static_cast<size_t>(attribute)]), text};
}

}  // namespace

uint32_t parse_id(shm::Attribute attribute, const std::string& text, const char* option) {
    constexpr ErrorCode codes[] = {ErrorCode::usage, ErrorCode::no_such_user, ErrorCode::no_such_group};
    const ErrorCode code = codes[static_cast<size_t>(attribute)];
    try {
        if (attribute == shm::Attribute::process || text.find_first_not_of("0123456789") == std::string::npos)
            return static_cast<uint32_t>(text::parse_count(text, option, UINT32_MAX - 1));
    } catch (const UsageError& error) {
        throw UsageError(error.what(), code);
    }
    if (attribute == shm::Attribute::user) {
        if (const passwd* user = getpwnam(text.c_str())) return user->pw_uid;
    } else if (const group* found = getgrnam(text.c_str())) {
        return found->gr_gid;
    }
    const char* kind = attribute == shm::Attribute::user ? "user" : "group";
    throw UsageError(fmt::format("{}: there is no {} {}", option, kind, text::in_quotes(text)), code);
}

bool ChannelRequest::has(uint64_t Channel::*member) const {
    const auto attributes = channel_attributes();
    return values[std::ranges::find(attributes, member, &ChannelAttribute::member) - attributes.begin()]
        .has_value();
}

void ChannelRequest::apply_to(Channel& channel) const {
    channel.overwrite = overwrite.value_or(channel.overwrite);
    for (size_t place = 0; place < values.size(); ++place) {
        if (const std::optional<uint64_t> value = values[place])
            channel.*channel_attributes()[place].member = *value;
    }
}

Channel* Editor::find(const std::string& name) {
    const auto found = std::ranges::find(definition_.channels, name, &Channel::name);
    return found == definition_.channels.end() ? nullptr : &*found;
}

Channel& Editor::existing(const std::string& name) {
    if (Channel* channel = find(name)) return *channel;
    std::vector<std::string> names;
    names.reserve(definition_.channels.size());
    for (const Channel& channel : definition_.channels) names.push_back(channel.name);
    throw Error("the session has no channel " + text::in_quotes(name) + text::suggestion(name, names),
                ErrorCode::no_such_channel);
}

uint64_t Editor::round_up(const char* option, uint64_t value, uint64_t least) {
    if (value == 0 || value > shm::largest_lane)
        throw UsageError(fmt::format("{}: {} is not between 1 and 1G", option, value));
    const uint64_t rounded = std::bit_ceil(std::max(value, least));
    if (rounded != value)
        warnings_.push_back(fmt::format("{}: {} is rounded up to {}", option, value, rounded));
    return rounded;
}

Channel Editor::make_channel(const std::string& name, const ChannelRequest& request) {
    const bool is_shared = request.scheme.value_or(definition_.scheme) == shm::Scheme::per_user;
    const uint64_t usual_size = is_shared ? buffer_size_ : std::min(buffer_size_, process_buffer_size);
    Channel channel{
        .name = name,
        .overwrite = settings_.takes_snapshots,
        .subbuffer_size = request.has(&Channel::subbuffer_count) ? lttng_subbuffer_size : usual_size / 4,
        .subbuffer_count = 4,
        .contexts = definition_.contexts};
    request.apply_to(channel);
    channel.subbuffer_count = round_up("--num-subbuf", channel.subbuffer_count, 1);
    channel.subbuffer_size = round_up("--subbuf-size", channel.subbuffer_size, shm::smallest_lane);
    if (channel.buffer_size() > shm::largest_lane)
        throw UsageError("the sub-buffers would take " + text::format_size(channel.buffer_size()) +
                         " for each CPU; the limit is 1 GiB");
    if (channel.blocking_timeout != 0 && channel.overwrite) {
        if (!settings_.takes_snapshots)
            throw UsageError("--blocking-timeout is for a channel that does not overwrite");
        warnings_.emplace_back("this channel overwrites its oldest events, so no program will wait for room");
        channel.blocking_timeout = 0;
    }
    if (channel.blocking_timeout != 0 && definition_.is_held)
        warnings_.emplace_back(
            "nothing empties this session's buffers, so only programs with LTTNG_UST_ALLOW_BLOCKING will "
            "wait for room");
    if (channel.reclaim_age == reclaim_when_consumed && definition_.is_held)
        throw UsageError("--auto-reclaim-memory=consumed is for a session that writes its trace as it goes");
    if (channel.file_count != 0 && channel.file_size == 0)
        throw UsageError("--tracefile-count needs --tracefile-size");
    if (channel.file_size != 0 && channel.file_size < shm::smallest_lane) {
        warnings_.push_back(
            fmt::format("--tracefile-size: {} is rounded up to {}", channel.file_size, shm::smallest_lane));
        channel.file_size = shm::smallest_lane;
    }
    return channel;
}

bool Editor::enable_channel(const std::string& name, const ChannelRequest& request) {
    if (!is_channel_name(name)) {
        throw UsageError(text::in_quotes(name) +
                             " cannot be a channel's name, which has at most 200 bytes, no '/' or "
                             "control character, and no '.' at its start",
                         ErrorCode::invalid_channel_name);
    }
    if (name == samples_channel_name && find(name) == nullptr)
        throw UsageError("the channel " + name + " is made by 'create --profile'");
    if (request.scheme && *request.scheme != definition_.scheme) {
        if (definition_.profile_rate != 0)
            throw UsageError("--profile is not supported with buffers for each process");
        if (!definition_.channels.empty())
            throw Error("a session's channels all have buffers for each user, or all for each process",
                        ErrorCode::other_buffer_scheme);
        definition_.scheme = *request.scheme;
    }
    if (Channel* channel = find(name)) {
        const Channel wanted = make_channel(name, request);
        const auto differs = [&](const ChannelAttribute& each) {
            return request.has(each.member) && wanted.*each.member != channel->*each.member;
        };
        if (request.overwrite.value_or(channel->overwrite) != channel->overwrite ||
            std::ranges::any_of(channel_attributes(), differs))
            throw Error("the channel " + name + " exists, and its attributes cannot change; add another");
        return !std::exchange(channel->enabled, true);
    }
    if (definition_.channels.size() >= max_channels) throw Error("a session has at most 256 channels");
    Channel channel = make_channel(name, request);
    // Stream files are named NAME_CPU or NAME_CPU_NUMBER, so two channels' names can clash.
    for (const Channel& other : definition_.channels) {
        const auto clashes = [](const Channel& split, const Channel& plain) {
            return split.file_size != 0 && plain.file_size == 0 && plain.name.starts_with(split.name + "_") &&
                   plain.name.find_first_not_of("0123456789", split.name.size() + 1) == std::string::npos;
        };
        if (clashes(channel, other) || clashes(other, channel))
            throw Error("the files of the channels " + other.name + " and " + name +
                        " would have the same names");
    }
    definition_.channels.push_back(std::move(channel));
    return true;
}

void Editor::disable_channel(const std::string& name) { existing(name).enabled = false; }

const MapChannel& Editor::add_map_channel(MapChannel map) {
    std::vector<MapChannel>& maps = definition_.map_channels;
    const auto exists = [&](const std::string& name) {
        return std::ranges::count(maps, name, &MapChannel::name) != 0;
    };
    for (size_t number = 0; map.name.empty(); ++number) {
        if (const std::string name = "map" + std::to_string(number); !exists(name)) map.name = name;
    }
    check_name(map.name, "a map channel");
    if (exists(map.name))
        throw Error("the session has a map channel " + text::in_quotes(map.name) + " already");
    if (maps.size() >= max_channels) throw Error("a session has at most 256 map channels");
    if (map.max_keys == 0 || map.max_keys > shm::max_map_keys)
        throw UsageError(fmt::format("a map channel has from 1 to {} keys", shm::max_map_keys));
    return maps.emplace_back(std::move(map));
}

Channel& Editor::channel_for_rules(const std::optional<std::string>& name, bool may_create) {
    const std::string wanted = name.value_or(default_channel_name);
    if (wanted == samples_channel_name) throw UsageError("the channel " + wanted + " holds only the profile");
    const auto own = std::ranges::find_if(definition_.channels, &Channel::is_for_tracepoints);
    if (!name && find(wanted) == nullptr && own != definition_.channels.end())
        throw Error("the session has channels of its own; name one with --channel, such as " + own->name,
                    ErrorCode::channel_name_needed);
    if (may_create && find(wanted) == nullptr) enable_channel(wanted, {});
    return existing(wanted);
}

bool Editor::enable_rule(const std::optional<std::string>& channel, const Rule& rule) {
    if (const Domain own = domain_of_channel(channel.value_or(""));
        !rule.is_for_loggers() && own != Domain::user)
        throw Error(
            fmt::format("the channel {} takes only rules of --{}", facts_of(own).channel, facts_of(own).name),
            ErrorCode::other_domain);
    std::vector<Rule>& rules =
        channel_for_rules(rule.is_for_loggers() ? facts_of(rule.domain()).channel : channel, true).rules;
    Rule opposite = rule;
    opposite.enabled = !rule.enabled;
    for (Rule& known : rules) {
        if (known == rule || known == opposite) return rule.enabled && !std::exchange(known.enabled, true);
    }
    if (rules.size() >= max_rules) throw Error("a channel has at most 20,000 rules");
    rules.push_back(rule);
    return true;
}

void Editor::disable_rules(const std::optional<std::string>& channel,
                           const std::optional<std::string>& pattern) {
    Channel& found = channel_for_rules(channel, false);
    std::vector<std::string> patterns;
    for (Rule& rule : found.rules) {
        patterns.push_back(rule.name());
        if (!pattern || rule.name() == *pattern) rule.enabled = false;
    }
    if (!pattern || std::ranges::find(patterns, *pattern) != patterns.end()) return;
    const auto wider = std::ranges::find_if(found.rules, [&](const Rule& rule) {
        return rule.enabled && !rule.is_for_loggers() && rule.matches_name(*pattern);
    });
    throw Error("the channel " + found.name + " has no rule " + text::in_quotes(*pattern) +
                    (wider == found.rules.end() ? text::suggestion(*pattern, patterns)
                                                : "; disable " + text::in_quotes(wider->pattern) +
                                                      ", and enable it again with --exclude"),
                ErrorCode::no_such_rule);
}

bool Editor::add_context(const std::optional<std::string>& channel, const std::string& context) {
    parse_context(context);
    if (definition_.channels.empty() && !channel) enable_channel(default_channel_name, {});
    std::vector<Channel*> open;
    std::vector<std::string> refusals;
    for (Channel& each : channel ? std::span(&existing(*channel), 1) : std::span(definition_.channels)) {
        if (std::ranges::find(each.contexts, context) != each.contexts.end() ||
            (each.is_for_samples() && !channel))
            continue;
        if (each.sealed) {
            refusals.push_back(
                fmt::format("the channel {} has recorded without {}, so it cannot take it; a new channel can",
                            each.name, context));
        } else {
            open.push_back(&each);
        }
    }
    if (open.empty() && !refusals.empty()) throw Error(refusals[0]);
    warnings_.insert(warnings_.end(), refusals.begin(), refusals.end());
    for (Channel* each : open) session::add_context(each->contexts, context);
    return !open.empty();
}

bool Editor::track(shm::Attribute attribute, const std::string& value) {
    Tracker& tracker = definition_.trackers[static_cast<size_t>(attribute)];
    const Tracker::Value parsed = parse_tracked(attribute, value);
    tracker.allows_all = false;
    if (std::ranges::find(tracker.allowed, parsed.number, &Tracker::Value::number) != tracker.allowed.end())
        return false;
    tracker.allowed.push_back(parsed);
    return true;
}

bool Editor::untrack(shm::Attribute attribute, const std::string& value) {
    const uint32_t number = parse_tracked(attribute, value).number;
    return std::erase_if(definition_.trackers[static_cast<size_t>(attribute)].allowed,
                         [number](const Tracker::Value& each) { return each.number == number; }) > 0;
}

void Editor::track_all(shm::Attribute attribute, bool allowed) {
    definition_.trackers[static_cast<size_t>(attribute)] = {.allows_all = allowed};
}

void require_rotation(const Settings& settings) {
    if (settings.output.empty())
        throw Error("a session that takes snapshots, or has no output, cannot be rotated",
                    ErrorCode::cannot_rotate);
}

void Editor::enable_rotation(RotationSchedule schedule) {
    require_rotation(settings_);
    RotationSchedule& own = definition_.rotation;
    if (schedule.microseconds != 0 && std::exchange(own.microseconds, schedule.microseconds) != 0)
        throw Error("the session has a periodic rotation schedule already", ErrorCode::schedule_exists);
    if (schedule.bytes != 0 && std::exchange(own.bytes, schedule.bytes) != 0)
        throw Error("the session has a size-based rotation schedule already", ErrorCode::schedule_exists);
}

void Editor::set_archive_policy(ArchivePolicy policy) {
    require_rotation(settings_);
    if (policy.is_set() && !settings_.has_local_output())
        throw Error(
            "--keep, --keep-size and --pack are not supported for a session whose chunks are with a relay");
    definition_.archives = policy;
}

void Editor::disable_rotation(RotationSchedule which) {
    require_rotation(settings_);
    RotationSchedule& own = definition_.rotation;
    if (which.microseconds != 0 && std::exchange(own.microseconds, 0) == 0)
        throw Error("the session has no periodic rotation schedule", ErrorCode::no_such_schedule);
    if (which.bytes != 0 && std::exchange(own.bytes, 0) == 0)
        throw Error("the session has no size-based rotation schedule", ErrorCode::no_such_schedule);
}

}  // namespace furrow::session
