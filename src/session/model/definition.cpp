#include "session/model/definition.hpp"

#include <strings.h>

#include <algorithm>

#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "session/model/codec.hpp"
#include "session/model/contexts.hpp"
#include "session/model/implied_rules.hpp"
#include "session/model/logging.hpp"
#include "text/printable.hpp"

namespace furrow::session {
namespace {

/// Spare lanes beyond one per CPU, for threads that are preempted while they hold a lane.
constexpr uint32_t extra_spare_lanes = 30;
/// With its records, a packet of this size still fits the cache of the collector's CPU.
constexpr uint64_t usual_packet = 256U << 10U;
/// A lossless channel's packets may go straight to the disk, which costs less the fewer they are.
constexpr uint64_t lossless_packet = 1U << 20U;

template <typename Item, typename Source, typename Convert>
shm::Slice<Item> add_all(shm::BlobWriter& writer, const std::vector<Source>& sources, Convert convert) {
    const auto slice = writer.reserve<Item>(sources.size());
    for (size_t index = 0; index < sources.size(); ++index)
        writer.set<Item>(slice, index, convert(sources[index]));
    return slice;
}

/// `write(BlobWriter&)` is called twice, first to measure.
template <typename Write>
std::string make_config(shm::Magic magic, Write write) {
    shm::BlobWriter measure;
    write(measure);
    if (measure.size() > shm::largest_config) throw Error("the session's rules would take more than 16 MiB");
    std::string bytes(measure.size(), '\0');
    shm::BlobWriter writer(bytes);
    write(writer);
    writer.finish(magic);
    return bytes;
}

shm::RuleConfig add_rule(shm::BlobWriter& writer, const Rule& rule) {
    return {writer.add(rule.pattern),
            add_all<shm::Text>(writer, rule.exclusions,
                               [&](const std::string& each) { return writer.add(each); }),
            writer.add(rule.filter.empty() ? "" : filter::compile(rule.filter)),
            rule.most_severe,
            rule.least_severe,
            rule.enabled};
}

shm::ChannelConfig add_channel(shm::BlobWriter& writer, const Channel& channel, const Definition& session) {
    const auto context = [&](const std::string& name) {
        shm::ContextConfig config = parse_context(name);
        config.name = writer.add(name);
        return config;
    };
    const auto rule = [&](const Rule& each) { return add_rule(writer, each); };
    const uint64_t size = channel.buffer_size();
    // Wake the collector seldom enough to cost events nothing, but early enough to leave space for a burst.
    const uint64_t wake_size =
        session.is_trigger ? 1 : std::min(size / 4, std::max<uint64_t>(size / 8, 1U << 20U));
    const uint64_t largest_packet =
        channel.blocking_timeout == shm::wait_forever ? lossless_packet : usual_packet;
    // Leaves room in a file for the packet's header, and for an empty packet before it.
    const uint64_t fits_file = channel.file_size == 0 ? largest_packet : channel.file_size / 8 * 8 - 256;
    return {
        .name = writer.add(channel.name),
        .contexts = add_all<shm::ContextConfig>(writer, channel.contexts, context),
        .rules = add_all<shm::RuleConfig>(writer, rules_in_effect(channel, session), rule),
        .blocking_timeout = channel.blocking_timeout,
        .file_size = channel.file_size,
        .file_count = channel.file_count,
        .lane_size = static_cast<uint32_t>(size),
        .wake_size = static_cast<uint32_t>(session.is_held || channel.read_timer != 0 ? 0 : wake_size),
        .packet_size = static_cast<uint32_t>(std::min({channel.subbuffer_size, largest_packet, fits_file})),
        .overwrite = channel.overwrite,
        .enabled = channel.enabled,
        .sealed = channel.sealed,
        .flags = static_cast<uint8_t>((channel.is_per_channel != 0 ? shm::per_channel_flag : 0) |
                                      (session.is_held ? shm::consent_flag : 0) |
                                      (session.is_native ? 0 : shm::punctual_dump_flag) |
                                      (session.profile_rate != 0 ? shm::addresses_flag : 0))};
}

void write_config(shm::BlobWriter& writer, const Definition& definition, std::string_view source) {
    const auto root = writer.reserve<shm::SessionConfig>(1);
    const auto channel = [&](const Channel& each) { return add_channel(writer, each, definition); };
    const auto tracker = [&](size_t attribute) {
        const auto number = [](const Tracker::Value& value) { return value.number; };
        return shm::TrackerConfig{definition.trackers[attribute].allows_all,
                                  add_all<uint32_t>(writer, definition.trackers[attribute].allowed, number)};
    };
    writer.set(root, 0,
               {.identity = definition.identity,
                .clock = definition.clock,
                .scheme = definition.scheme,
                .cpu_lanes = definition.cpus,
                .spare_lanes = definition.cpus + extra_spare_lanes,
                .channels = add_all<shm::ChannelConfig>(writer, definition.channels, channel),
                .trackers = {tracker(0), tracker(1), tracker(2)},
                .source = writer.add(source),
                .is_trigger = definition.is_trigger});
}

}  // namespace

bool Rule::matches_name(std::string_view name) const {
    const auto matches = [name](const std::string& each) { return filter::matches_wildcard(each, name); };
    return matches(pattern) && std::none_of(exclusions.begin(), exclusions.end(), matches);
}

LevelTest Rule::level_test() const {
    if (is_for_loggers()) return logger.test;
    if (most_severe == least_severe) return LevelTest::exactly;
    return least_severe < least_severe_level ? LevelTest::at_least : LevelTest::any;
}

std::string Rule::level_name() const { return session::level_name(domain(), level()); }

void Rule::choose_levels(LevelTest test, int32_t level) {
    if (test != LevelTest::any && (level < 0 || level > least_severe_level))
        throw UsageError("the log level " + std::to_string(level) + " is not between 0 and 14");
    most_severe = test == LevelTest::exactly ? level : 0;
    least_severe = test == LevelTest::any ? least_severe_level : level;
}

void require_profile_clock(shm::Clock clock) {
    if (clock == shm::Clock::plug_in)
        throw UsageError("--profile is not supported with LTTNG_UST_CLOCK_PLUGIN");
}

uint32_t parse_profile_rate(const std::string& text) {
    if (text.empty()) return default_profile_rate;
    const bool has_unit = text.size() > 2 && strcasecmp(&text.end()[-2], "hz") == 0;
    const uint64_t rate =
        text::parse_count(text.substr(0, text.size() - (has_unit ? 2 : 0)), "--profile", max_profile_rate);
    if (rate == 0) throw UsageError("--profile: the rate is from 1 to 10,000 samples a second");
    return static_cast<uint32_t>(rate);
}

void Definition::add_profile_channels(uint64_t buffer_size) {
    if (profile_rate == 0 || find_channel(samples_channel_name) != nullptr) return;
    Channel channel{.overwrite = is_held,
                    .subbuffer_size = buffer_size / 4,
                    .subbuffer_count = 4,
                    .contexts = default_contexts};
    if (std::ranges::none_of(channels, &Channel::is_for_tracepoints)) channels.push_back(channel);
    channel.name = samples_channel_name;
    channel.sealed = true;
    channels.push_back(channel);
}

const Channel* Definition::find_channel(std::string_view name) const {
    const auto found = std::ranges::find(channels, name, &Channel::name);
    return found == channels.end() ? nullptr : &*found;
}

std::vector<Domain> Definition::domains() const {
    std::vector<Domain> found;
    if (!channels.empty() || !map_channels.empty() || !std::ranges::all_of(trackers, &Tracker::allows_all))
        found.push_back(Domain::user);
    for (const DomainFacts& facts : logging_domains()) {
        if (find_channel(facts.channel) != nullptr) found.push_back(facts.domain);
    }
    return found;
}

Definition Definition::for_this_machine(shm::Clock clock) {
    return {.identity = os::random_number(), .clock = clock, .cpus = os::possible_cpus()};
}

std::string compile(const Definition& definition) {
    const std::string source = encode(definition);
    return make_config(shm::Magic::config,
                       [&](shm::BlobWriter& writer) { write_config(writer, definition, source); });
}

std::string compile_maps(const std::vector<MapChannel>& maps, const std::vector<CountRule>& rules) {
    return make_config(shm::Magic::maps, [&](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::MapsConfig>(1);
        const auto map = [](const MapChannel& each) {
            return shm::MapConfig{each.max_keys, each.scheme, each.counts_each_rule};
        };
        const auto count = [&](const CountRule& each) {
            return shm::CountConfig{add_rule(writer, each.rule), writer.add(each.key), each.map};
        };
        writer.set(
            root, 0,
            {add_all<shm::MapConfig>(writer, maps, map), add_all<shm::CountConfig>(writer, rules, count)});
    });
}

Definition decompile(const shm::Blob& config) {
    return decode<Definition>(config[config.root<shm::SessionConfig>().source]);
}

std::vector<std::string> split_patterns(std::string_view list, std::string_view option) {
    constexpr size_t longest_pattern = 1024;
    std::vector<std::string> patterns;
    // Allow a trailing comma, which scripts that join names in a loop leave.
    if (list.size() > 1 && list.ends_with(',') && !list.ends_with("\\,")) list.remove_suffix(1);
    for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
        for (end = start; end < list.size() && list[end] != ',';) end += list[end] == '\\' ? 2 : 1;
        end = std::min(end, list.size());
        std::string_view pattern = list.substr(start, end - start);
        while (pattern.starts_with(' ')) pattern.remove_prefix(1);
        while (pattern.ends_with(' ')) pattern.remove_suffix(1);
        if (pattern.empty() || pattern.size() > longest_pattern) {
            throw UsageError(std::string(option) + ": " + text::in_quotes(list) + " holds an item that is " +
                             (pattern.empty() ? "empty" : "longer than 1,024 bytes"));
        }
        patterns.emplace_back(pattern);
    }
    return patterns;
}

}  // namespace furrow::session
