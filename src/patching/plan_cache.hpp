#pragma once

#include "patching/matching.hpp"

namespace furrow::patching {

/// The plans for one selection. Each file is read and planned once, however many processes load it.
class PlanCache {
public:
    class Entry;

    struct Planned {
        /// Null if there is nothing to do. It lasts as long as the cache.
        const ObjectPlan* plan = nullptr;
        /// The plan's own, and those that depend on the other files.
        std::map<uint64_t, uint8_t> marks = {};
        /// As linked.
        Range extent = {};
    };

    explicit PlanCache(Selection selection);
    ~PlanCache();

    const Selection& selection() const { return selection_; }
    Findings& findings() { return findings_; }

    /// `path` is the file's name in a process, and `place` where this one finds it. Throws an Error if it
    /// cannot be read.
    Entry& find(const std::string& path, const std::filesystem::path& place);
    /// Of a file's first page, by which to tell that a process has that build.
    static std::string_view start_of(const Entry& entry);

    /// For files that are patched together, so that a tail call from one to another keeps its call open.
    std::vector<Planned> plan(std::span<Entry* const> entries);

private:
    const ObjectPlan* plan_with(Entry& entry, const std::set<uint64_t>& jumped_to);

    Selection selection_;
    Findings findings_;
    /// By path, device, inode and time of change.
    std::map<std::tuple<std::string, uint64_t, uint64_t, int64_t>, std::unique_ptr<Entry>> entries_;
};

}  // namespace furrow::patching
