#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analysis/model/observer.hpp"

namespace furrow::analysis {

/// Learns, in a walk of its own, which ranges nest with the calls and the other ranges of their thread. A
/// streamed file must say where a range goes when it begins, and that shows only when it ends.
class NestingSurvey final : public Observer {
public:
    /// For a later walk over the same events. Ranges of one name go together, but for unfinished ones.
    bool nests(const Range& range) const;

    Topics topics() const override { return {.calls = true, .ranges = true}; }
    void call_began(const Thread& thread, const Call& call) override;
    void call_ended(const Thread& thread, const Call& call, int64_t end) override;
    void range_began(const Range& range, const ctf::Event& event) override;
    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override;

private:
    /// By thread: what is open and may yet nest. A call is 0, and a range its id.
    std::vector<std::vector<uint64_t>> stacks_;
    /// The ranges among those, with their places in their stacks.
    std::unordered_map<uint64_t, size_t> places_;
    std::vector<uint8_t> overlapping_names_;
    std::unordered_set<uint64_t> overlapping_ids_;
};

}  // namespace furrow::analysis
