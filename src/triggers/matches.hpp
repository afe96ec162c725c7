#pragma once

#include <functional>

#include "collector/collector.hpp"
#include "ctf/reader/event.hpp"
#include "session/model/definition.hpp"

namespace furrow::triggers {

/// The collector of a trigger. One thread at a time uses it, apart from wake().
class Matches {
public:
    /// Defines a session that records the events that match any of `rules`. Without `keeps_events` its
    /// buffers and files are tiny, since matches are only counted.
    static session::Definition definition_for(std::vector<session::Rule> rules,
                                              std::vector<std::string> contexts, bool keeps_events);

    explicit Matches(const std::filesystem::path& folder);

    /// Returns the total number of matches so far, including those that did not fit in the buffers.
    uint64_t count();
    /// Calls `take` with each event kept since the last call, and returns the total as count() does.
    uint64_t take(const std::function<void(const ctf::Event&)>& take);

    /// Calls `look` now and whenever there may be more matches, until it returns false.
    void watch(const std::function<bool()>& look);
    void wake() noexcept { collector_.wake(); }

    const collector::Collector& collector() const noexcept { return collector_; }

private:
    uint64_t total() const;

    collector::Collector collector_;
};

}  // namespace furrow::triggers
