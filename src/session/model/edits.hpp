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
    /// By the attribute's place in channel_attributes().
    std::vector<std::optional<uint64_t>> values = decltype(values)(channel_attributes().size());

    bool has(uint64_t Channel::*member) const;
    /// Sets the members that it has a value for.
    void apply_to(Channel& channel) const;
};

class Editor {
public:
    /// `buffer_size` is for channels that ask for none.
    Editor(Definition definition, const Settings& settings, uint64_t buffer_size)
        : definition_(std::move(definition)), settings_(settings), buffer_size_(buffer_size) {}

    const Definition& definition() const noexcept { return definition_; }
    /// Of values that were rounded, and channels that were left out.
    const std::vector<std::string>& warnings() const noexcept { return warnings_; }

    bool enable_channel(const std::string& name, const ChannelRequest& request);
    void disable_channel(const std::string& name);

    /// Without a name, the default channel, unless the session has only others. It is created if need be.
    /// A Python rule goes to its domain's channel in any case.
    bool enable_rule(const std::optional<std::string>& channel, const Rule& rule);
    /// All that have this pattern, or all there are.
    void disable_rules(const std::optional<std::string>& channel, const std::optional<std::string>& pattern);

    /// Without a name, to each channel that can still take it.
    bool add_context(const std::optional<std::string>& channel, const std::string& context);

    /// `value` is a number, or the name of a user or group.
    bool track(shm::Attribute attribute, const std::string& value);
    bool untrack(shm::Attribute attribute, const std::string& value);
    void track_all(shm::Attribute attribute, bool allowed);

    /// A member that is 0 is left alone. The other call ends the schedules whose members are not 0.
    void enable_rotation(RotationSchedule schedule);
    void disable_rotation(RotationSchedule which);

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

/// Throws unless the session writes its trace as it goes.
void require_rotation(const Settings& settings);

}  // namespace furrow::session
