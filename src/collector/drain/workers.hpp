#pragma once

#include "collector/drain/channel_collector.hpp"
#include "collector/sinks/sink.hpp"

namespace furrow::collector {

/// Drains lanes on the calling thread, and on more while there is much to do.
class Workers {
public:
    Workers();
    void drain(const std::vector<Job>& jobs);
    /// Repeats drain() until the lanes are empty or the sink stops making progress.
    void drain_all(const std::vector<Job>& jobs, Link& link);

private:
    /// One for each thread that may work at once.
    std::vector<Workspace> workspaces_;
    /// Each round starts with another lane, so that none has a slow sink to itself.
    size_t rounds_ = 0;
};

}  // namespace furrow::collector
