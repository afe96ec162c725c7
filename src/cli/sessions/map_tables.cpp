#include <fnmatch.h>

#include <set>

#include "cli/commands.hpp"
#include "cli/sessions/map_channels.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

using Owner = control::CounterGroup::Owner;

/// Within each kind of choice any may hold, and every kind that has been given has to.
class CounterSelection {
public:
    void add_to(Options& options) {
        options.repeated("-c,--channel", "CHANNEL", channels_, "Only this map channel");
        options.repeated("--type", "TYPE", types_, "user or kernel; there are none of the kernel");
        options.repeated("--uid", "USER", users_, "The counters of this user");
        options.flag("--all-uids", all_users_, "Those of all users");
        options.repeated("--pid", "PID", processes_, "Those of this process");
        options.flag("--all-pids", all_processes_, "Those of all processes");
        options.flag("--shared", shared_, "Those that belong to no user or running process");
        options.flag("--system", system_, "Those of the kernel, of which there are none");
        options.exclude("--uid", {"--all-uids"});
        options.exclude("--pid", {"--all-pids"});
        options.repeated("--part-id,--cpu-id", "CPU", cpus_, "Only the counts on this CPU");
        options.repeated("--key", "KEY", keys_, "Only this key");
        options.repeated("--key-glob", "PATTERN", patterns_, "Only such keys, with * for any text");
    }

    /// Throws if a value is wrong.
    void resolve(const std::vector<session::MapChannel>& channels) {
        Words names;
        for (const session::MapChannel& channel : channels) names.push_back(channel.name);
        for (const std::string& name : channels_) {
            if (std::ranges::count(names, name) == 0)
                throw Error("the session has no map channel " + text::in_quotes(name) +
                            text::suggestion(name, names));
        }
        for (const std::string& type : types_) choice("--type", type, {"user", "kernel"});
        for (const std::string& user : users_)
            owners_.emplace(Owner::user, session::parse_id(shm::Attribute::user, user, "--uid"));
        for (const std::string& process : processes_)
            owners_.emplace(Owner::process, session::parse_id(shm::Attribute::process, process, "--pid"));
        for (const std::string& cpu : cpus_) cpu_numbers_.insert(text::parse_count(cpu, "--cpu-id"));
    }

    bool takes(const session::MapChannel& channel) const {
        return (channels_.empty() || std::ranges::count(channels_, channel.name) != 0) &&
               (types_.empty() || std::ranges::count(types_, "user") != 0);
    }
    bool takes(const control::CounterGroup& group) const {
        if (owners_.empty() && !all_users_ && !all_processes_ && !shared_ && !system_) return true;
        return owners_.contains({group.owner, group.owner_id}) ||
               std::array{all_users_, all_processes_, shared_}.at(static_cast<size_t>(group.owner));
    }
    bool takes_cpu(size_t cpu) const { return cpu_numbers_.empty() || cpu_numbers_.contains(cpu); }
    bool takes_key(const std::string& key) const {
        const auto matches = [&](const std::string& pattern) {
            return fnmatch(pattern.c_str(), key.c_str(), 0) == 0;
        };
        return (keys_.empty() && patterns_.empty()) || std::ranges::count(keys_, key) != 0 ||
               std::ranges::any_of(patterns_, matches);
    }

private:
    Words channels_;
    Words types_;
    Words users_;
    Words processes_;
    Words cpus_;
    Words keys_;
    Words patterns_;
    bool all_users_ = false;
    bool all_processes_ = false;
    bool shared_ = false;
    bool system_ = false;
    std::set<std::pair<Owner, uint32_t>> owners_;
    std::set<size_t> cpu_numbers_;
};

enum class Aggregation { channel, owner, cpu };

struct CounterTable {
    std::string title;
    std::map<std::string, ShownCount> rows = {};
    /// What it sums up.
    std::set<const control::CounterGroup*> groups = {};
    std::set<size_t> cpus = {};
};

std::string title_of(const control::CounterGroup& group) {
    if (group.owner == Owner::shared) return "shared";
    return fmt::format("{} {}{}", group.owner == Owner::user ? "user" : "process", group.owner_id,
                       group.owner_name.empty() ? "" : " (" + group.owner_name + ")");
}

std::vector<CounterTable> tables_of(const MapValues& values, uint32_t map, const CounterSelection& selection,
                                    Aggregation level) {
    const session::MapChannel& channel = values.channels[map];
    const std::string title = "Map channel " + channel.name;
    std::vector<CounterTable> tables;
    if (level == Aggregation::channel) tables.push_back({title});
    for (const control::CounterGroup& group : values.groups) {
        if (group.map != map || group.counts.empty() || !selection.takes(group)) continue;
        const bool has_cpus = group.owner != Owner::shared;
        for (size_t cpu = 0; cpu < group.counts.begin()->second.size(); ++cpu) {
            if (has_cpus && !selection.takes_cpu(cpu)) continue;
            const std::string own =
                title + (level == Aggregation::channel ? "" : ", " + title_of(group)) +
                (level == Aggregation::cpu && has_cpus ? ", CPU " + std::to_string(cpu) : "");
            if (tables.empty() || tables.back().title != own) tables.push_back({own});
            tables.back().groups.insert(&group);
            tables.back().cpus.insert(cpu);
            for (const auto& [key, counts] : group.counts) {
                if (!selection.takes_key(key)) continue;
                const ShownCount shown = ShownCount::of(counts[cpu], channel);
                ShownCount& sum = tables.back().rows[key];
                sum.has_overflowed = __builtin_add_overflow(sum.value, shown.value, &sum.value) ||
                                     sum.has_overflowed || shown.has_overflowed;
            }
        }
    }
    return tables;
}

struct RowChoice {
    std::optional<size_t> column;
    std::optional<size_t> order;
    std::optional<uint64_t> limit;
    bool skips_zeros = false;
};

using CounterRows = std::vector<std::pair<std::string, ShownCount>>;

CounterRows rows_of(const CounterTable& table, const RowChoice& wanted) {
    CounterRows rows(table.rows.begin(), table.rows.end());
    std::erase_if(rows, [&](const auto& row) { return wanted.skips_zeros && row.second.value == 0; });
    if (wanted.column == 1U)
        std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.second.value; });
    if (wanted.order == 1U) std::ranges::reverse(rows);
    rows.resize(std::min<uint64_t>(rows.size(), wanted.limit.value_or(UINT64_MAX)));
    return rows;
}

/// As in LTTng's schema 4.3.
void add_counters(xml::Element parent, const std::string& session, const session::MapChannel& channel,
                  Aggregation level, const CounterTable& table, const CounterRows& rows) {
    constexpr const char* names[] = {"per_channel_map_table", "per_owner_map_table", "per_part_map_table"};
    constexpr const char* owners[] = {"user-per-user", "user-per-process", "shared"};
    const xml::Element element = parent.add(names[static_cast<size_t>(level)]);
    element.set("session_name", session).set("channel_name", channel.name).set("channel_type", "user");
    const xml::Element groups = level == Aggregation::channel ? element.add("map_groups") : element;
    for (const control::CounterGroup* group : table.groups) {
        const xml::Element own =
            groups.add("map_group").set("type", owners[static_cast<size_t>(group->owner)]);
        own.set("effective_value_type", channel.value_type == session::MapChannel::ValueType::int32
                                            ? "signed-int-32"
                                            : "signed-int-64");
        if (group->owner != Owner::shared)
            own.set("owner_id", group->owner_id).set("owner_name", group->owner_name);
    }
    const xml::Element parts = level == Aggregation::cpu ? element : element.add("part_ids");
    for (const size_t cpu : table.cpus) parts.set("part_id", cpu);
    const xml::Element list = element.add("rows");
    for (const auto& [key, count] : rows)
        list.add("row")
            .set("key", key)
            .set_with("value", std::to_string(count.value), "has_overflow",
                      count.has_overflowed ? "true" : "false");
}

void print_counters(const CounterTable& table, const CounterRows& counters) {
    CounterRows rows;
    for (const auto& [key, count] : counters) rows.emplace_back(text::printable(key), count);
    size_t width = 3;
    for (const auto& [key, count] : rows) width = std::max(width, key.size());
    say("{}:", table.title);
    print_text(rows.empty() ? "  No counters"
                            : fmt::format("  {:<{}}  {:>20}  Overflow?", "Key", width, "Value"));
    for (const auto& [key, count] : rows)
        say("  {:<{}}  {:>20}{}", key, width, count.value, count.has_overflowed ? "  yes" : "");
    say("");
}

}  // namespace

int run_show_maps(Arguments arguments) {
    SessionChoice chosen;
    CounterSelection selection;
    RowChoice rows;
    std::optional<size_t> level;
    Options options("show-maps", "Show the counters of a session's map channels.",
                    "  furrow show-maps --sort-by value --sort-order desc --limit 10");
    chosen.add_option(options);
    options.choice("--per", "LEVEL", level, {"channel", "owner", "cpu", "part"},
                   "A table for each channel (default), owner, or cpu");
    selection.add_to(options);
    options.flag("--non-init-values", rows.skips_zeros, "Only counts that are not 0");
    options.choice("--sort-by", "COLUMN", rows.column, {"key", "value"}, "key (default) or value");
    options.choice("--sort-order", "ORDER", rows.order, {"asc", "desc"}, "asc (default) or desc");
    options.number(
        "--limit", "COUNT", rows.limit,
        [](std::string_view text, std::string_view option) { return text::parse_count(text, option); },
        "Only so many rows of each table");
    options.parse(arguments);

    const MapValues values = MapValues::of(chosen);
    selection.resolve(values.channels);
    const auto aggregation = static_cast<Aggregation>(std::min<size_t>(level.value_or(0), 2));
    const xml::Element document = invocation.output.add("show-maps");
    bool has_printed = false;
    for (uint32_t map = 0; map < values.channels.size(); ++map) {
        if (!selection.takes(values.channels[map])) continue;
        for (const CounterTable& table : tables_of(values, map, selection, aggregation)) {
            const CounterRows shown = rows_of(table, rows);
            add_counters(document, chosen.find().name, values.channels[map], aggregation, table, shown);
            print_counters(table, shown);
            has_printed = true;
        }
    }
    if (!has_printed)
        print_text(values.channels.empty() ? "The session has no map channel."
                                           : "There are no such counters.");
    return 0;
}

}  // namespace furrow::cli
