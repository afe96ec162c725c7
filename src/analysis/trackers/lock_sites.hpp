#pragma once

#include "analysis/model/processes.hpp"
#include "symbols/symbolizer.hpp"

namespace furrow::analysis {

/// Picks the user's own call from the stack of a lock, whose caller is often a part of std::mutex.
class LockSites {
public:
    explicit LockSites(symbols::Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

    /// Whether the event holds a stack that learn() has not seen.
    bool is_new(const ctf::Event& event, const Binding& binding) const {
        return binding.has_stack(event) && !sites_.contains(binding.stack_id.read(event));
    }
    /// It uses the symbolizer, so the BatchQueue must have been drained.
    void learn(Process& process, const ctf::Event& event, const Binding& binding);

    /// A return address. Without a stack it is the `ip` context, or else zero.
    uint64_t site_of(const ctf::Event& event, const Binding& binding) const {
        const uint64_t id = binding.stack_id.read(event);
        const auto found = id == 0 ? sites_.end() : sites_.find(id);
        return found != sites_.end() ? found->second : binding.instruction.read(event);
    }

private:
    symbols::Symbolizer& symbolizer_;
    /// By stack id.
    WordMap<uint64_t, uint64_t> sites_;
};

}  // namespace furrow::analysis
