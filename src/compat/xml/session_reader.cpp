#include <algorithm>

#include "compat/xml/reader.hpp"
#include "compat/xml/session_format.hpp"
#include "compat/xml/triggers.hpp"
#include "compat/xml/vocabulary.hpp"
#include "filter/compiler.hpp"
#include "relay/address.hpp"
#include "session/model/logging.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::xml {
namespace {

using session::LevelTest;

/// An element that is empty has its default too, as in the schema.
std::optional<Node> given(const Node& parent, const char* name) {
    const std::optional<Node> found = parent.find(name);
    return found && !found->word().empty() ? found : std::nullopt;
}

bool flag(const Node& parent, const char* name, bool usual) {
    const std::optional<Node> found = given(parent, name);
    return found ? found->boolean() : usual;
}

std::optional<uint64_t> number(const Node& parent, const char* name, uint64_t most = UINT64_MAX) {
    const std::optional<Node> found = given(parent, name);
    return found ? std::optional(found->number(most)) : std::nullopt;
}

/// Returns the items of a list element, which may be absent.
std::vector<Node> items(const Node& parent, const char* list, const std::vector<std::string>& names,
                        std::string_view target = {}) {
    const std::optional<Node> found = parent.find(list);
    return found ? found->items(names, target) : std::vector<Node>();
}

[[noreturn]] void refuse_instruction(const Node& instruction) {
    instruction.fail("unknown setting " + text::in_quotes(instruction.word()));
}

std::string read_destination(const Node& consumer) {
    consumer.expect({"enabled", "destination"});
    const Node destination = consumer["destination"].one_of({"path", "net_output"});
    const std::string output = destination.blame([&] {
        if (destination.name() == "path") return relay::output_of_url(destination.text());
        destination.expect({"control_uri", "data_uri"});
        return relay::output_of_url(destination["control_uri"].word(), destination["data_uri"].word());
    });
    return flag(consumer, "enabled", true) ? output : "";
}

void read_output(const Node& output, SavedSession& saved) {
    const Node kind = output.one_of({"snapshot_outputs", "consumer_output"});
    if (kind.name() == "consumer_output") return saved.set_output(read_destination(kind));
    const std::vector<Node> outputs = kind.items({"output"});
    if (outputs.size() > 1) outputs[1].fail("a session has at most one snapshot output");
    for (const Node& each : outputs) {
        each.expect({"name", "max_size", "consumer_output"});
        const std::string name = each["name"].text();
        if (!name.empty()) each["name"].blame([&] { session::check_name(name, "a snapshot"); });
        const uint64_t size = each["max_size"].number();
        // LTTng has both for no limit.
        saved.snapshot_output = {0, name, read_destination(each["consumer_output"]),
                                 size == UINT64_MAX ? 0 : size};
    }
}

std::optional<uint64_t> read_attribute(const Node& channel, const session::ChannelAttribute& attribute) {
    using Unit = session::ChannelAttribute::Unit;
    if (attribute.unit == Unit::reclaim_policy) {
        const std::optional<Node> policy = channel.find(attribute.xml_name);
        if (!policy) return std::nullopt;
        const Node kind = policy->one_of({"periodic", "consumed"});
        return kind.name() == "consumed" ? session::reclaim_when_consumed
                                         : kind["age_threshold"].number(UINT64_MAX / 1000);
    }
    const std::optional<Node> node = given(channel, attribute.xml_name);
    if (!node) return std::nullopt;
    if (attribute.unit == Unit::timeout)
        return session::timeout_from_microseconds(
            node->signed_number(-1, static_cast<int64_t>(attribute.xml_limit)));
    if (attribute.unit != Unit::choice) return node->number(attribute.xml_limit);
    const std::string words[] = {as_constant(attribute.words[0]), as_constant(attribute.words[1])};
    return node->choice(std::array{words[0].c_str(), words[1].c_str()});
}

session::MapChannel read_map_channel(const Node& node) {
    node.expect({"name", "key_type", "value_type", "update_policy", "max_entry_count", "buffer_ownership",
                 "dead_group_policy"});
    const auto chosen = [&](const char* name, std::span<const char* const> words, size_t usual = 0) {
        const std::optional<Node> found = given(node, name);
        return found ? found->choice(words) : usual;
    };
    chosen("key_type", std::array{"STRING"});
    return {
        .name = node["name"].text(),
        .value_type = static_cast<session::MapChannel::ValueType>(chosen("value_type", value_type_names, 2)),
        .max_keys = static_cast<uint32_t>(
            number(node, "max_entry_count", UINT32_MAX).value_or(session::MapChannel().max_keys)),
        .counts_each_rule = chosen("update_policy", counts_each_rule_names) == 1,
        .scheme = static_cast<shm::Scheme>(chosen("buffer_ownership", std::array{"PER_UID", "PER_PID"})),
        .drops_ended_processes = chosen("dead_group_policy", drops_ended_processes_names) == 1};
}

session::ChannelRequest read_channel_request(const Node& channel) {
    constexpr const char* modes[] = {"DISCARD", "OVERWRITE"};
    constexpr const char* outputs[] = {"MMAP", "SPLICE"};
    if (channel["output_type"].choice(outputs) != 0)
        channel["output_type"].fail("SPLICE is for the kernel's channels");
    session::ChannelRequest request;
    if (const std::optional<Node> mode = given(channel, "overwrite_mode"))
        request.overwrite = mode->choice(modes) == 1;
    // The schema requires the first. The second repeats the session's.
    channel["read_timer_interval"].number(UINT32_MAX);
    number(channel, "live_timer_interval", UINT32_MAX);
    auto value = request.values.begin();
    for (const session::ChannelAttribute& each : session::channel_attributes())
        *value++ = read_attribute(channel, each);
    return request;
}

std::string read_pattern(const Node& node) {
    constexpr size_t longest_pattern = 1024;
    std::string pattern = node.text();
    if (pattern.size() > longest_pattern) node.fail("a pattern has at most 1,024 bytes");
    return pattern;
}

session::Rule read_rule(const Node& event, session::Domain domain) {
    event.expect(
        {"name", "enabled", "type", "loglevel_type", "loglevel", "filter", "exclusions", "attributes"});
    if (const auto type = given(event, "type"); type && type->word() != "TRACEPOINT" && type->word() != "ALL")
        type->fail("events of the type " + text::in_quotes(type->word()) + " are not supported");
    if (const auto attributes = event.find("attributes"))
        attributes->fail("a tracepoint has no <attributes>");
    session::Rule rule{.pattern = given(event, "name") ? read_pattern(event["name"]) : "*"};
    const std::optional<Node> test_node = given(event, "loglevel_type");
    auto test = test_node ? static_cast<LevelTest>(test_node->choice(level_test_names)) : LevelTest::any;
    const auto level = static_cast<int32_t>(test != LevelTest::any || given(event, "loglevel")
                                                ? event["loglevel"].signed_number(INT32_MIN, INT32_MAX)
                                                : 0);
    // LTTng's word for no level.
    if (level == -1 && domain == session::Domain::user) test = LevelTest::any;
    if (const std::optional<Node> filter = given(event, "filter")) {
        rule.filter = filter->text();
        filter->blame([&] { filter::compile(rule.filter); });
    }
    for (const Node& exclusion : items(event, "exclusions", {"exclusion"})) {
        if (domain != session::Domain::user) exclusion.fail("a rule for loggers has no exclusions");
        rule.exclusions.push_back(read_pattern(exclusion));
    }
    if (domain != session::Domain::user) {
        session::LoggerChoice logger{rule.pattern, test, level, rule.filter, domain};
        logger.filter = session::without_logger_tests(logger);
        rule = session::logger_rule(logger);
    } else if (test != LevelTest::any) {
        event["loglevel"].blame([&] { rule.choose_levels(test, level); });
    }
    rule.enabled = flag(event, "enabled", true);
    return rule;
}

std::string read_context(const Node& context) {
    constexpr std::string_view key = "context=";
    if (context.is_instruction()) {
        if (!context.word().starts_with(key)) refuse_instruction(context);
        return context.word().substr(key.size());
    }
    const Node kind = context.one_of({"type", "perf", "app"});
    if (kind.name() == "perf") {
        kind.expect({"type", "config", "name"});
        return counter_name(static_cast<uint32_t>(kind["type"].number(UINT32_MAX)), kind["config"].number(),
                            kind["name"].word());
    }
    if (kind.name() == "app") {
        kind.expect({"provider_name", "ctx_name"});
        return "$app." + kind["provider_name"].word() + ":" + kind["ctx_name"].word();
    }
    std::string name = kind.word();
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return name;
}

/// Makes the changes of one <session> to a definition of no session's, as the commands would.
class DefinitionReader {
public:
    DefinitionReader(const control::NewSession& request, std::vector<std::string>& warnings)
        : settings_{.trace = {},
                    .takes_snapshots = request.takes_snapshots,
                    .output = request.output.value_or("")},
          editor_({.is_held = !request.has_output}, settings_, usual_buffer_size),
          warnings_(warnings) {}

    const session::Definition& definition() const { return editor_.definition(); }

    void read_schedule(const Node& schedule) {
        const bool is_periodic = schedule.name() == "periodic";
        const char* name = is_periodic ? "time_us" : "bytes";
        schedule.expect({name});
        const uint64_t value = schedule[name].number();
        if (value < (is_periodic ? 1000 : 1))
            schedule[name].fail(is_periodic ? "the shortest period is 1000 us" : "the size cannot be 0");
        schedule.blame([&] { editor_.enable_rotation({is_periodic ? value : 0, is_periodic ? 0 : value}); });
    }

    void read_domain(const Node& domain) {
        constexpr const char* types[] = {"UST", "PYTHON", "JUL", "LOG4J", "LOG4J2", "KERNEL"};
        constexpr const char* schemes[] = {"PER_UID", "PER_PID"};
        domain.expect(
            {"type", "buffer_type", "channels", "map_channels", "process_attr_trackers", "trackers"});
        const size_t type = domain["type"].choice(types);
        const std::vector<Node> channels = items(domain, "channels", {"channel"});
        if (type == session::all_domains().size()) {
            if (channels.empty()) return;
            domain["type"].fail("the domain KERNEL is not supported: Furrow traces user space only");
        }
        // LTTng saves each agent's domain, used or not.
        if (type != 0 && channels.empty()) return;
        const shm::Scheme scheme =
            domain["buffer_type"].choice(schemes) == 0 ? shm::Scheme::per_user : shm::Scheme::per_process;
        for (const Node& channel : channels)
            read_channel(channel, scheme, static_cast<session::Domain>(type));
        for (const Node& map : items(domain, "map_channels", {"map_channel"}))
            map.blame([&] { editor_.add_map_channel(read_map_channel(map)); });
        for (const Node& tracker :
             items(domain, "process_attr_trackers",
                   {"vpid_process_attr_tracker", "vuid_process_attr_tracker", "vgid_process_attr_tracker",
                    "pid_process_attr_tracker", "uid_process_attr_tracker", "gid_process_attr_tracker"}))
            read_tracker(tracker);
        for (const Node& tracker : items(domain, "trackers", {"pid_tracker"})) read_former_tracker(tracker);
    }

private:
    /// LTTng's default, for a channel that gives no size.
    static constexpr uint64_t usual_buffer_size = 2U << 20U;

    void read_channel(const Node& channel, shm::Scheme scheme, session::Domain domain) {
        std::vector<std::string> elements{
            "name", "enabled", "overwrite_mode", "output_type", "live_timer_interval", "events", "contexts"};
        for (const session::ChannelAttribute& each : session::channel_attributes())
            elements.emplace_back(each.xml_name);
        channel.expect(elements);
        const std::string name = channel["name"].text();
        if (definition().find_channel(name) != nullptr)
            channel["name"].fail("the session has a channel " + text::in_quotes(name) + " already");
        if (domain != session::Domain::user && name != session::facts_of(domain).channel)
            channel["name"].fail(std::string("the channel of this domain is ") +
                                 session::facts_of(domain).channel);
        session::ChannelRequest request = read_channel_request(channel);
        request.scheme = scheme;
        const size_t known = editor_.warnings().size();
        channel.blame([&] { editor_.enable_channel(name, request); });
        for (size_t index = known; index < editor_.warnings().size(); ++index)
            warnings_.push_back(channel.place() + ": " + editor_.warnings()[index]);
        if (!flag(channel, "enabled", true)) editor_.disable_channel(name);
        for (const Node& event : items(channel, "events", {"event"}))
            event.blame([&] { editor_.enable_rule(name, read_rule(event, domain)); });
        for (const Node& context : items(channel, "contexts", {"context"}, instruction_target))
            context.blame([&] { editor_.add_context(name, read_context(context)); });
    }

    void read_tracker(const Node& tracker) {
        const std::string kind = tracker.name().substr(0, tracker.name().find('_'));
        // In user space, LTTng treats "pid" as "vpid".
        const auto* found = std::ranges::find(attribute_names, kind == "pid" ? "vpid" : kind);
        if (found == std::end(attribute_names))
            tracker.fail("the " + kind + " tracker is not supported: programs know only their v" + kind);
        const auto attribute = static_cast<shm::Attribute>(found - attribute_names);
        tracker.expect({"process_attr_values"});
        editor_.track_all(attribute, false);
        for (const Node& value : tracker["process_attr_values"].items({kind})) {
            const Node form = value.one_of({"id", "name"});
            form.blame([&] {
                editor_.track(attribute, form.name() == "id" ? std::to_string(form.number()) : form.word());
            });
        }
    }

    /// Reads a tracker in the format that LTTng saved up to 2.11.
    void read_former_tracker(const Node& tracker) {
        tracker.expect({"targets"});
        editor_.track_all(shm::Attribute::process, false);
        for (const Node& target : tracker["targets"].items({"pid_target"})) {
            const Node process = target.one_of({"pid"});
            process.blame([&] { editor_.track(shm::Attribute::process, std::to_string(process.number())); });
        }
    }

    session::Settings settings_;
    session::Editor editor_;
    std::vector<std::string>& warnings_;
};

/// Returns false if the instruction is about something else.
bool read_archive_policy(const Node& instruction, session::ArchivePolicy& policy) {
    const std::string setting = instruction.word();
    const std::string value = setting.substr(setting.find('=') + 1);
    if (setting.starts_with("keep="))
        instruction.blame([&] { policy.max_count = text::parse_count(value, "keep"); });
    else if (setting.starts_with("keep-size="))
        instruction.blame([&] { policy.max_bytes = text::parse_size(value, "keep-size"); });
    else if (setting == "pack")
        policy.packs = true;
    else
        return false;
    return true;
}

control::NewSession read_request(const Node& session, const std::string& name,
                                 session::ArchivePolicy& policy) {
    session["name"].blame([&] { session::check_name(name, "a session"); });
    control::NewSession request{.name = name, .has_output = false};
    if (const std::optional<Node> path = given(session, "shared_memory_path"))
        request.buffer_folder = path->text();
    if (const std::optional<Node> format = given(session, "trace_format"))
        request.format = static_cast<ctf::Format>(format->choice(std::array{"CTF_1_8", "CTF_2"}));
    for (const Node& instruction : session.instructions(instruction_target)) {
        const std::string setting = instruction.word();
        if (setting == "trace-format=ctf-2" || setting == "trace-format=ctf-1.8") {
            request.format = setting.ends_with('2') ? ctf::Format::ctf_2 : ctf::Format::ctf_1_8;
        } else if (setting.starts_with("profile=")) {
            request.profile_rate = session::parse_profile_rate(setting.substr(setting.find('=') + 1));
            request.is_native = true;
            request.contexts = session::default_contexts;
        } else if (setting == "clock=monotonic" || setting == "clock=auto") {
            request.use_counter = setting.ends_with("auto");
        } else if (!read_archive_policy(instruction, policy)) {
            refuse_instruction(instruction);
        }
    }
    if (const std::optional<Node> attributes = session.find("attributes")) {
        attributes->expect({"snapshot_mode", "live_timer_interval", "rotation_schedules"});
        request.takes_snapshots = flag(*attributes, "snapshot_mode", false);
        request.live_timer = number(*attributes, "live_timer_interval", UINT32_MAX).value_or(0);
    }
    return request;
}

SavedSession read_session(const Node& session, const Overrides& overrides,
                          std::vector<std::string>& warnings) {
    session.expect(
        {"name", "shared_memory_path", "trace_format", "domains", "started", "attributes", "output"});
    session::ArchivePolicy policy;
    SavedSession saved{read_request(session, overrides.name.value_or(session["name"].text()), policy)};
    if (const std::optional<Node> output = session.find("output")) read_output(*output, saved);
    if (overrides.output) saved.set_output(*overrides.output);
    if (saved.request.live_timer != 0 && !relay::is_url(saved.request.output.value_or("").string()))
        session["attributes"].fail("a live session's output is a relay, and it takes no snapshots");

    DefinitionReader reader(saved.request, warnings);
    for (const Node& domain : items(session, "domains", {"domain"})) reader.read_domain(domain);
    if (const std::optional<Node> attributes = session.find("attributes")) {
        for (const Node& schedule : items(*attributes, "rotation_schedules", {"periodic", "size_threshold"}))
            reader.read_schedule(schedule);
    }
    saved.definition = reader.definition();
    saved.definition.archives = policy;
    if (policy.is_set() &&
        (saved.request.takes_snapshots || relay::is_url(saved.request.output.value_or("").string())))
        session.fail("keep, keep-size and pack are for a session that rotates into a folder");
    session.blame([&] { session::compile(saved.definition); });
    saved.is_started = flag(session, "started", false);
    if (saved.is_started && saved.definition.channels.empty() && saved.definition.map_channels.empty() &&
        saved.request.profile_rate == 0)
        session["started"].fail("a session without a channel cannot be started");
    return saved;
}

}  // namespace

ReadSessions read_sessions(const std::string& file_name, std::string bytes,
                           const std::optional<std::string>& wanted, const Overrides& overrides) {
    const Source source(file_name, std::move(bytes));
    const Node root = source.root();
    if (root.name() != "sessions")
        root.fail("the root element is " + text::in_quotes(root.name()) + ", not <sessions>");
    const std::vector<Node> items = root.items({"session", "triggers"}, instruction_target);
    if (std::ranges::count(items, "session", &Node::name) == 0) root.fail("<sessions> lacks <session>");
    ReadSessions read;
    const auto read_triggers = [&](const Node& list) {
        if (list.name() != "triggers") list.fail("it holds no <triggers>");
        for (const Node& trigger : list.items({"trigger"}))
            read.triggers.push_back(read_saved_trigger(trigger));
    };
    for (const Node& item : items) {
        if (item.name() == "session" && (!wanted || item["name"].text() == *wanted))
            read.sessions.push_back(read_session(item, overrides, read.warnings));
    }
    for (const Node& item : read.sessions.empty() ? std::vector<Node>() : items) {
        if (item.is_instruction()) {
            read_triggers(Source(item.place() + ", in the instruction", item.word()).root());
        } else if (item.name() == "triggers") {
            read_triggers(item);
        }
    }
    return read;
}

}  // namespace furrow::xml
