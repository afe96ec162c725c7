#pragma once

#include "analysis/model/table.hpp"
#include "analysis/profiles/stack_groups.hpp"
#include "analysis/timeline/notable_blocks.hpp"
#include "report/html/particulars.hpp"

namespace furrow::report::html {

/// Writes the single ranges and blocks that a row of a table leads to. Each has all that the page needs to
/// describe it, since the timeline may have merged it or left it out.
class InstanceWriter {
public:
    /// The blocks of a table's rows.
    struct Blocks {
        /// The key of the rows' lists in the page's data.
        std::string_view key;
        analysis::ShownFrames shown;
        /// By appearance_of().
        std::map<std::vector<std::string>, std::vector<analysis::Block>> by_row = {};
    };

    InstanceWriter(analysis::Pass& pass, const analysis::Overview& overview, Lists& lists);

    /// `range` is a row of the report of ranges.
    void write_slowest(io::JsonWriter& json, const analysis::Row& range);
    /// `callback` is an index of the ROS 2 callbacks.
    void write_slowest(io::JsonWriter& json, uint32_t callback);

    /// For each shm::Verdict, the blocks that were never freed.
    std::vector<Blocks> regroup_leaks();
    /// Regroups the blocks of NotableBlocks as the report of memory does.
    Blocks regroup(std::string_view key, analysis::ShownFrames shown,
                   const std::vector<std::vector<analysis::Block>>& by_stack);
    /// `group` is a row of leaks or of holders at the peak.
    void write_blocks(io::JsonWriter& json, const Blocks& blocks, const analysis::Row& group, size_t most);

private:
    using Instance = analysis::SlowestRanges::Instance;

    void write_range(io::JsonWriter& json, const Instance& instance);
    analysis::SharedParticulars particulars_of(const std::string& name, const Instance& instance) const;

    analysis::Pass& pass_;
    const analysis::Overview& overview_;
    Lists& lists_;
    /// The slowest ranges with their names, by thread and begin.
    std::multimap<std::pair<const analysis::Thread*, int64_t>, std::pair<uint64_t, const Instance*>> known_;
};

}  // namespace furrow::report::html
