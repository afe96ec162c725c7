// The input is a session's config, whatever its checksum.

#include "collector/drain/event_layout.hpp"
#include "collector/sinks/trace_layout.hpp"
#include "filter/program.hpp"
#include "os/error.hpp"
#include "session/model/definition.hpp"
#include "shm/geometry.hpp"
#include "shm/rules.hpp"
#include "support/descriptions.hpp"
#include "target.hpp"

namespace furrow::fuzz::config_target {

void run(std::string_view input) {
    const std::string bytes = testing::with_valid_header(input, shm::Magic::config);
    const shm::Blob config = shm::Blob::find(bytes, shm::Magic::config, shm::largest_config);
    const auto root = config.root<shm::SessionConfig>();
    try {
        for (const shm::ChannelConfig channel : config[root.channels]) {
            const auto geometry = shm::Geometry::of(root, channel);
            require(!geometry.is_valid() || geometry.largest_record() < geometry.lane_size,
                    "a record fits its lane");
            for (const shm::RuleConfig rule : config[channel.rules]) {
                if (shm::selects(config, rule, "shop:order", 6)) filter::Program::check(config[rule.filter]);
            }
            collector::steps_of(config[channel.contexts]);
            collector::class_of_channel({}, 0, config, channel.contexts);
        }
        const std::string again = session::compile(session::decompile(config));
        require(session::compile(session::decompile(shm::Blob(again))) == again,
                "a definition survives being stored");
    } catch (const Error&) {
        // A refusal is a fine answer.
    }
}

std::vector<std::string> seeds() {
    session::Definition definition{.cpus = 2};
    definition.channels.push_back(
        {.subbuffer_size = 4096,
         .subbuffer_count = 4,
         .contexts = {"vpid", "$app.a:b", "perf:thread:cs"},
         .rules = {{.pattern = "shop:*", .exclusions = {"*:\xff"}, .filter = "id > 1"}}});
    definition.trackers[0] = {false, {{7, "7"}}};
    return {session::compile(definition)};
}

const bool is_added = add_target("config", {run, seeds});

}  // namespace furrow::fuzz::config_target
