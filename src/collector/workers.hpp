#pragma once

#include "collector/channel_collector.hpp"

namespace furrow::collector {

/// Drains lanes on the calling thread, and on more while there is much to do.
class Workers {
public:
    Workers();
    void drain(const std::vector<Job>& jobs);

private:
    /// One for each thread that may work at once.
    std::vector<Workspace> workspaces_;
};

}  // namespace furrow::collector
