#pragma once

#include <functional>

#include "collector/collector.hpp"
#include "ctf/reader/event.hpp"
#include "session/model/definition.hpp"

namespace furrow::triggers {

/// The collector of a trigger. One thread at a time uses it, apart from wake().
class Matches {
public:
    /// For the session that records what matches any of `rules`. Unless it `keeps_events`, they are only
    /// counted.
    static session::Definition definition_for(std::vector<session::Rule> rules,
                                              std::vector<std::string> contexts, bool keeps_events);

    explicit Matches(const std::filesystem::path& folder);

    /// Of all that there have been, also those that did not fit in the buffers.
    uint64_t count();
    /// The same. Gives `take` each event that has been kept since the last call.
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
