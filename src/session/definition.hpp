#pragma once

#include <string>
#include <vector>

#include "session/log_level.hpp"
#include "shm/layout.hpp"

// What a session records, as the tools hold it. Programs get it compiled, as the session's config.
namespace furrow::session {

struct Rule {
    std::string pattern;
    std::vector<std::string> exclusions = {};
    /// The range of log levels, both ends included.
    int32_t most_severe = 0;
    int32_t least_severe = least_severe_level;
    bool enabled = true;

    bool matches_name(std::string_view name) const;
    bool matches_level(int32_t level) const { return level >= most_severe && level <= least_severe; }
};

struct Channel {
    std::string name = "channel0";
    bool enabled = true;
    bool overwrite = false;
    /// A sub-buffer is the largest packet; together they are one CPU's buffer. Both are powers of two.
    uint64_t subbuffer_size = 0;
    uint64_t subbuffer_count = 0;
    /// Nanoseconds that a writer waits for room, or shm::wait_forever.
    uint64_t patience = 0;
    std::vector<std::string> contexts = {};
    std::vector<Rule> rules = {};
    /// Programs may have written to it, so its contexts can no longer change.
    bool sealed = false;

    uint64_t buffer_size() const { return subbuffer_size * subbuffer_count; }
};

struct Definition {
    uint64_t identity = 0;
    shm::Clock clock = shm::Clock::monotonic;
    uint32_t cpus = 0;
    bool active = false;
    std::vector<Channel> channels = {};

    /// With the cycle counter, if the kernel trusts it and `use_counter` allows.
    static Definition for_this_machine(bool use_counter);
};

/// The content of the `config` file.
std::string compile(const Definition& definition);

/// The patterns in an argument such as "shop:*,cart:add". Throws a UsageError that names `option`.
std::vector<std::string> split_patterns(std::string_view list, std::string_view option);

/// Throws a UsageError unless there is such a context.
void check_context(const std::string& name);

}  // namespace furrow::session
