#include "session/definition.hpp"

#include <algorithm>

#include "filter/wildcard.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "shm/blob.hpp"
#include "shm/context_types.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::session {
namespace {

/// Beyond one for each CPU, for the threads that are preempted while they hold one.
constexpr uint32_t extra_spare_lanes = 14;
/// With its records, a packet of this size still fits the cache of the collector's CPU.
constexpr uint64_t largest_packet = 256U << 10U;

template <typename Item, typename Source, typename Convert>
shm::Slice<Item> add_all(shm::BlobWriter& writer, const std::vector<Source>& sources, Convert convert) {
    const auto slice = writer.reserve<Item>(sources.size());
    for (size_t index = 0; index < sources.size(); ++index)
        writer.set<Item>(slice, index, convert(sources[index]));
    return slice;
}

shm::RuleConfig add_rule(shm::BlobWriter& writer, const Rule& rule) {
    return {writer.add(rule.pattern),
            add_all<shm::Text>(writer, rule.exclusions,
                               [&](const std::string& each) { return writer.add(each); }),
            rule.most_severe, rule.least_severe, rule.enabled};
}

shm::ChannelConfig add_channel(shm::BlobWriter& writer, const Channel& channel) {
    const auto context = [](const std::string& name) {
        return shm::ContextConfig{shm::find_context(name)->kind};
    };
    const auto rule = [&](const Rule& each) { return add_rule(writer, each); };
    const uint64_t size = channel.buffer_size();
    return {.name = writer.add(channel.name),
            .contexts = add_all<shm::ContextConfig>(writer, channel.contexts, context),
            .rules = add_all<shm::RuleConfig>(writer, channel.rules, rule),
            .patience = channel.patience,
            .lane_size = static_cast<uint32_t>(size),
            // Seldom enough for the call to cost an event nothing, early enough to leave room for a burst.
            .wake_size = static_cast<uint32_t>(std::min(size / 4, std::max<uint64_t>(size / 8, 1U << 20U))),
            .packet_size = static_cast<uint32_t>(std::min(channel.subbuffer_size, largest_packet)),
            .overwrite = channel.overwrite,
            .enabled = channel.enabled,
            .sealed = channel.sealed,
            .unused = 0};
}

void write_config(shm::BlobWriter& writer, const Definition& definition) {
    const auto root = writer.reserve<shm::SessionConfig>(1);
    const auto channel = [&](const Channel& each) { return add_channel(writer, each); };
    writer.set(root, 0,
               {definition.identity, definition.clock, definition.active, definition.cpus,
                definition.cpus + extra_spare_lanes,
                add_all<shm::ChannelConfig>(writer, definition.channels, channel)});
}

}  // namespace

bool Rule::matches_name(std::string_view name) const {
    const auto matches = [name](const std::string& each) { return filter::matches_wildcard(each, name); };
    return matches(pattern) && std::none_of(exclusions.begin(), exclusions.end(), matches);
}

Definition Definition::for_this_machine(bool use_counter) {
    return {
        .identity = os::random_number(),
        .clock = use_counter && os::counter_is_clock_source() ? shm::Clock::counter : shm::Clock::monotonic,
        .cpus = os::possible_cpus()};
}

std::string compile(const Definition& definition) {
    shm::BlobWriter measure;
    write_config(measure, definition);
    if (measure.size() > shm::largest_config) throw Error("the session's rules would take more than 16 MiB");
    std::string bytes(measure.size(), '\0');
    shm::BlobWriter writer(bytes);
    write_config(writer, definition);
    writer.finish(shm::Magic::config);
    return bytes;
}

std::vector<std::string> split_patterns(std::string_view list, std::string_view option) {
    constexpr size_t longest_pattern = 1024;
    std::vector<std::string> patterns;
    for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
        end = std::min(list.find(',', start), list.size());
        std::string_view pattern = list.substr(start, end - start);
        while (pattern.starts_with(' ')) pattern.remove_prefix(1);
        while (pattern.ends_with(' ')) pattern.remove_suffix(1);
        if (pattern.empty() || pattern.size() > longest_pattern) {
            throw UsageError(std::string(option) + ": " + text::in_quotes(list) +
                             " holds a pattern that is " +
                             (pattern.empty() ? "empty" : "longer than 1,024 bytes"));
        }
        patterns.emplace_back(pattern);
    }
    return patterns;
}

void check_context(const std::string& name) {
    if (shm::find_context(name) != nullptr) return;
    std::vector<std::string> known;
    std::string list;
    for (const shm::ContextType& type : shm::context_types) {
        list += (known.empty() ? "; there are " : ", ") + std::string(type.name);
        known.emplace_back(type.name);
    }
    const std::string hint = text::suggestion(name, known);
    throw UsageError("unknown context " + text::in_quotes(name) + (hint.empty() ? list : hint));
}

}  // namespace furrow::session
