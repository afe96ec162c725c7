#pragma once

#include <optional>

#include "session/model/channel_attributes.hpp"
#include "session/model/settings.hpp"

// The changes that users make to a definition. Each throws if it cannot be made. One that returns false had
// been made already.
namespace furrow::session {

/// What a user has said about a new channel. The session decides the rest.
struct ChannelRequest {
    std::optional<shm::Scheme> scheme = {};
    std::optional<bool> overwrite = {};
    /// Indexed like channel_attributes().
    std::vector<std::optional<uint64_t>> values = decltype(values)(channel_attributes().size());

    bool has(uint64_t Channel::*member) const;
    /// Sets the channel's members for which the request has a value.
    void apply_to(Channel& channel) const;
};

class Editor {
public:
    /// `buffer_size` is the default for channels whose request gives no size.
    Editor(Definition definition, const Settings& settings, uint64_t buffer_size)
        : definition_(std::move(definition)), settings_(settings), buffer_size_(buffer_size) {}

    const Definition& definition() const noexcept { return definition_; }
    /// Warnings about values that were rounded and channels that were left out.
    const std::vector<std::string>& warnings() const noexcept { return warnings_; }

    /// Throws if there is no such channel.
    uint32_t number_of(const std::string& channel) {
        return static_cast<uint32_t>(&existing(channel) - definition_.channels.data());
    }

    bool enable_channel(const std::string& name, const ChannelRequest& request);
    void disable_channel(const std::string& name);
    /// Names the channel if it has no name.
    const MapChannel& add_map_channel(MapChannel map);

    /// Adds the rule to `channel`, which is created if need be. Without a name it uses the default channel,
    /// unless the session has only others. A rule for loggers always goes to its domain's channel.
    bool enable_rule(const std::optional<std::string>& channel, const Rule& rule);
    /// Disables the channel's rules that have this pattern, or all of its rules without one.
    void disable_rules(const std::optional<std::string>& channel, const std::optional<std::string>& pattern);

    /// Without a channel's name, adds the context to each channel that is not sealed.
    bool add_context(const std::optional<std::string>& channel, const std::string& context);

    /// `value` is a number, or the name of a user or group.
    bool track(shm::Attribute attribute, const std::string& value);
    bool untrack(shm::Attribute attribute, const std::string& value);
    void track_all(shm::Attribute attribute, bool allowed);

    /// Each call affects only the kinds of schedule whose member is not 0 in its argument.
    void enable_rotation(RotationSchedule schedule);
    void disable_rotation(RotationSchedule which);
    void set_archive_policy(ArchivePolicy policy);

private:
    Channel* find(const std::string& name);
    Channel& existing(const std::string& name);
    Channel& channel_for_rules(const std::optional<std::string>& name, bool may_create);
    Channel make_channel(const std::string& name, const ChannelRequest& request);
    uint64_t round_up(const char* option, uint64_t value, uint64_t least);

    Definition definition_;
    const Settings& settings_;
    uint64_t buffer_size_;
    std::vector<std::string> warnings_;
};

/// From a number, or the name of a user or group. Throws a UsageError that names `option`.
uint32_t parse_id(shm::Attribute attribute, const std::string& text, const char* option);

/// Throws unless the session writes its trace as it goes.
void require_rotation(const Settings& settings);

}  // namespace furrow::session
