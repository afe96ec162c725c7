#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/model/processes.hpp"
#include "ctf/reader/catalog.hpp"
#include "ctf/reader/selection.hpp"

namespace furrow::analysis {

/// Which processes and threads are wanted. An empty list stands for all.
struct ThreadChoice {
    std::vector<uint64_t> pids = {};
    /// Ids, or names with `*` for any text.
    std::vector<std::string> threads = {};
    /// What survey() has found: the host, the ids and the first time of each thread, and whether it has
    /// such a name.
    std::optional<std::map<std::tuple<std::string, uint64_t, uint64_t, int64_t>, bool>> named = {};

    bool is_narrow() const { return !pids.empty() || !threads.empty(); }
    bool has(const Process& process) const;
    /// Without a survey, by the name that it has now.
    bool has(const Thread& thread) const;
    /// Reads the trace, unless all threads go by ids. A name then chooses the whole of each thread that ends
    /// with it or takes it, and none that has only inherited it from its creator for a moment.
    void survey(ctf::Catalog& catalog);
    /// Warnings of the ids and names that none of `all` has.
    std::vector<std::string> find_misses(const std::deque<Thread>& all) const;
};

/// The part of a trace that a question is about.
struct Selection {
    /// Its time range is not used.
    ctf::Selection events = {};
    ThreadChoice threads = {};
    /// Not set for the whole time. A time of day needs the trace for its date.
    std::function<ctf::TimeRange(const ctf::Catalog&)> find_window = {};
    /// The options that ask for it, as words for a shell, each after a space.
    std::string options = {};

    bool chooses_events() const {
        return !events.patterns.empty() || !events.exclusions.empty() || !events.filter.empty();
    }
    bool is_narrow() const { return chooses_events() || threads.is_narrow() || find_window; }
};

}  // namespace furrow::analysis
