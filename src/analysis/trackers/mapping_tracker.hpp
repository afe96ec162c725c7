#pragma once

#include <map>

#include "analysis/model/observer.hpp"

namespace furrow::analysis {

/// Follows the anonymous memory that each process has mapped by itself.
class MappingTracker {
public:
    explicit MappingTracker(Observers observers) : observers_(std::move(observers)) {}

    /// `stack` is the event's own, or 0.
    void take(const Process& process, const ctf::Event& event, const Binding& binding, StackNumber stack,
              int64_t time);
    /// A process that has ended has given everything back. One whose exec() has failed has not.
    void note_end(const Process& process, int64_t time);

private:
    struct Region {
        uint64_t end;
        StackNumber stack;
        /// False for address space that is only reserved.
        bool is_accessible;
    };
    /// By start. They do not overlap.
    using Regions = std::map<uint64_t, Region>;
    struct Change {
        const Process& process;
        Regions& regions;
        int64_t time;
    };

    static std::pair<Regions::iterator, Regions::iterator> cut_out(Regions& regions, uint64_t start,
                                                                   uint64_t size);
    void add(const Change& change, uint64_t start, uint64_t size, StackNumber stack, bool is_accessible);
    void remove(const Change& change, uint64_t start, uint64_t size);
    void protect(const Change& change, uint64_t start, uint64_t size, bool is_accessible);
    void report(const Process& process, const Regions::value_type& region, int sign, int64_t time) const;

    Observers observers_;
    /// By process.
    std::vector<Regions> regions_;
};

}  // namespace furrow::analysis
