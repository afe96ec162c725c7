#pragma once

#include <array>
#include <string>
#include <vector>

#include "session/model/domains.hpp"
#include "session/model/log_level.hpp"
#include "shm/blob.hpp"

// What a session records, as the tools hold it. Programs get it compiled, as the session's config.
namespace furrow::session {

/// The numbers are those of LTTng's lttng_loglevel_type.
enum class LevelTest { any, at_least, exactly };

/// What a rule of a domain of loggers asks of a log record.
struct LoggerChoice {
    /// Matches the logger's name.
    std::string pattern = {};
    LevelTest test = LevelTest::any;
    /// The domain's own number.
    int32_t level = 0;
    std::string filter = {};
    /// Stored rules that name none are Python's.
    Domain domain = Domain::python;

    bool operator==(const LoggerChoice&) const = default;
};

struct Rule {
    std::string pattern;
    std::vector<std::string> exclusions = {};
    /// The range of log levels, both ends included.
    int32_t most_severe = 0;
    int32_t least_severe = least_severe_level;
    /// As it was typed; empty for none.
    std::string filter = {};
    bool enabled = true;
    /// Only in the domains of loggers, where logger_rule() derives the other members from it.
    LoggerChoice logger = {};

    bool is_for_loggers() const { return !logger.pattern.empty(); }
    Domain domain() const { return is_for_loggers() ? logger.domain : Domain::user; }
    /// The pattern, the filter and the log level as the user gave them, in the rule's own domain.
    const std::string& name() const { return is_for_loggers() ? logger.pattern : pattern; }
    const std::string& typed_filter() const { return is_for_loggers() ? logger.filter : filter; }
    LevelTest level_test() const;
    int32_t level() const { return is_for_loggers() ? logger.level : least_severe; }
    std::string level_name() const;
    /// For a rule of tracepoints. Throws a UsageError unless there is such a level.
    void choose_levels(LevelTest test, int32_t level);

    bool matches_name(std::string_view name) const;
    bool matches_level(int32_t level) const { return level >= most_severe && level <= least_severe; }
    bool operator==(const Rule&) const = default;
};

inline constexpr const char* default_channel_name = "channel0";
/// The channel to which the sampler alone writes. Its events come late, so they cannot share a lane with a
/// program's.
inline constexpr const char* samples_channel_name = "furrow_samples";
/// Samples for each second of a thread's processor time. A prime keeps them out of step with periodic work.
inline constexpr uint32_t default_profile_rate = 997;
inline constexpr uint32_t max_profile_rate = 10'000;
/// Without these, analyses cannot tell processes and threads apart.
inline const std::vector<std::string> default_contexts{"vpid", "vtid"};

/// For Channel::reclaim_age: as soon as the collector has read the memory.
inline constexpr uint64_t reclaim_when_consumed = UINT64_MAX;

struct Channel {
    std::string name = default_channel_name;
    bool enabled = true;
    bool overwrite = false;
    /// A sub-buffer is the largest packet; together they are one CPU's buffer. Both are powers of two.
    uint64_t subbuffer_size = 0;
    uint64_t subbuffer_count = 0;
    /// Nanoseconds that a writer waits for space, or shm::wait_forever.
    uint64_t blocking_timeout = 0;
    /// Microseconds; 0 for none. Each is a longest time between the collector's rounds. With a read timer,
    /// writers do not wake the collector.
    uint64_t switch_timer = 0;
    uint64_t read_timer = 0;
    uint64_t monitor_timer = 1'000'000;
    uint64_t watchdog_timer = 2'000'000;
    /// 1 if all CPUs share a buffer.
    uint64_t is_per_channel = 0;
    /// 1 if the buffers get all their memory before events need it.
    uint64_t is_preallocated = 0;
    /// The microseconds after which memory goes back to the system, or reclaim_when_consumed; 0 for never.
    uint64_t reclaim_age = 0;
    /// As in shm::ChannelConfig.
    uint64_t file_size = 0;
    uint64_t file_count = 0;
    std::vector<std::string> contexts = {};
    std::vector<Rule> rules = {};
    /// Set once programs may have written to the channel. Its contexts can then no longer change.
    bool sealed = false;

    uint64_t buffer_size() const { return subbuffer_size * subbuffer_count; }
    Domain domain() const { return domain_of_channel(name); }
    bool is_for_loggers() const { return domain() != Domain::user; }
    bool is_for_samples() const { return name == samples_channel_name; }
    bool is_for_tracepoints() const { return !is_for_loggers() && !is_for_samples(); }
};

/// Counters by name, which the actions of triggers increment.
struct MapChannel {
    /// The numbers are stored.
    enum class ValueType { int32, int64, widest };

    std::string name;
    ValueType value_type = ValueType::widest;
    uint32_t max_keys = 4096;
    /// Otherwise an event adds 1 to a key, however many triggers match it.
    bool counts_each_rule = false;
    shm::Scheme scheme = shm::Scheme::per_user;
    /// Otherwise the counts of a process that has ended join the shared ones.
    bool drops_ended_processes = false;
};

struct Tracker {
    struct Value {
        uint32_t number = 0;
        /// As it was typed: the number, or the name of a user or group.
        std::string text;
    };

    bool allows_all = true;
    std::vector<Value> allowed = {};
};

/// A member that is 0 means that there is no schedule of that kind.
struct RotationSchedule {
    uint64_t microseconds = 0;
    uint64_t bytes = 0;
};

/// What becomes of the chunks that rotations have finished. A limit of 0 is none.
struct ArchivePolicy {
    uint64_t max_count = 0;
    uint64_t max_bytes = 0;
    bool packs = false;

    bool is_set() const { return max_count != 0 || max_bytes != 0 || packs; }
    bool operator==(const ArchivePolicy&) const = default;
};

struct Definition {
    uint64_t identity = 0;
    shm::Clock clock = shm::Clock::monotonic;
    uint32_t cpus = 0;
    shm::Scheme scheme = shm::Scheme::per_user;
    /// Whether events stay in the buffers until somebody asks for them.
    bool is_held = false;
    bool is_trigger = false;
    bool has_started = false;
    std::vector<Channel> channels = {};
    /// Indexed by shm::Attribute.
    std::array<Tracker, shm::attribute_count> trackers = {};
    RotationSchedule rotation = {};
    /// False for a session that stands in for one of LTTng's: see rules_in_effect().
    bool is_native = false;
    /// What each new channel starts with.
    std::vector<std::string> contexts = {};
    /// A session only ever gains these too. Programs get them with the triggers' rules, in a file of their
    /// own.
    std::vector<MapChannel> map_channels = {};
    /// As default_profile_rate; 0 for no profile.
    uint32_t profile_rate = 0;
    ArchivePolicy archives = {};

    /// Adds the channels that a profile needs, unless it has them.
    void add_profile_channels(uint64_t buffer_size);

    /// Null if there is none.
    const Channel* find_channel(std::string_view name) const;
    /// Those that the session has a channel or a tracker for.
    std::vector<Domain> domains() const;

    static Definition for_this_machine(shm::Clock clock);
};

/// Throws a UsageError if the kernel's times cannot be converted to that clock.
void require_profile_clock(shm::Clock clock);
/// The HZ of --profile, or the default for an empty text. Throws a UsageError.
uint32_t parse_profile_rate(const std::string& text);

/// The content of the `config` file.
std::string compile(const Definition& definition);
Definition decompile(const shm::Blob& config);

/// Adds 1 to a key of the session's map channel number `map`, for each event that the rule selects.
struct CountRule {
    Rule rule;
    /// As in shm::CountConfig.
    std::string key;
    uint32_t map;
};
/// The content of the `maps` file.
std::string compile_maps(const std::vector<MapChannel>& maps, const std::vector<CountRule>& rules);

/// The items of an argument such as "shop:*,cart:add", in which `\,` is no separator. Throws a UsageError
/// that names `option`.
std::vector<std::string> split_patterns(std::string_view list, std::string_view option);

}  // namespace furrow::session
