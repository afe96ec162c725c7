#pragma once

#include <algorithm>

#include "shm/rules.hpp"

namespace furrow::shm {

struct RuleEntry {
    uint64_t hash;
    uint32_t rule;
};

/// Finds the rules that are about an event without trying each, by the plain text with which their patterns
/// start. `Entries` is a growing array of RuleEntry, since programs and tools have different ones.
template <typename Entries>
class RuleIndex {
public:
    /// Indexes all channels. Without memory for that, for_each_selecting() tries each rule.
    void build(const Blob& config) {
        const Items<ChannelConfig> channels = config[config.root<SessionConfig>().channels];
        size_t count = 0;
        for (const ChannelConfig channel : channels) count += config[channel.rules].size();
        entries_.resize(count);
        is_built_ = entries_.size() == count;
        lengths_ = 0;
        auto entry = entries_.begin();
        for (uint32_t number = 0; is_built_ && number < channels.size(); ++number) {
            const Items<RuleConfig> rules = config[channels[number].rules];
            for (uint32_t rule = 0; rule < rules.size(); ++rule) {
                std::string_view start = config[rules[rule].pattern];
                start = {start.data(), std::min({start.find_first_of("*\\"), start.size(), longest_start})};
                uint64_t hash = number;
                for (const char letter : start) hash = extended(hash, letter);
                *entry++ = {hash, rule};
                lengths_ |= uint64_t{1} << start.size();
            }
        }
        std::ranges::sort(entries_, {}, &RuleEntry::hash);
    }

    /// Calls `visit(rule)` for each rule of the channel that selects the event, enabled or not, until it
    /// returns false. `config` is the one that was indexed.
    template <typename Visit>
    void for_each_selecting(const Blob& config, uint32_t channel, std::string_view name, int32_t level,
                            Visit visit) const {
        const Items<RuleConfig> rules = config[config[config.root<SessionConfig>().channels][channel].rules];
        const auto goes_on_after = [&](uint32_t rule) {
            return rule >= rules.size() || !selects(config, rules[rule], name, level) || visit(rules[rule]);
        };
        for (uint32_t rule = 0; !is_built_ && rule < rules.size() && goes_on_after(rule);) ++rule;
        uint64_t hash = channel;
        for (size_t length = 0; is_built_ && length <= std::min(name.size(), longest_start); ++length) {
            if (length > 0) hash = extended(hash, name[length - 1]);
            if ((lengths_ >> length & 1U) == 0) continue;
            for (auto entry = std::ranges::lower_bound(entries_, hash, {}, &RuleEntry::hash);
                 entry != entries_.end() && entry->hash == hash; ++entry) {
                if (!goes_on_after(entry->rule)) return;
            }
        }
    }

private:
    static constexpr size_t longest_start = 63;

    static uint64_t extended(uint64_t hash, char letter) noexcept {
        return ((hash + 1) * 0x9E3779B97F4A7C15U) ^ static_cast<unsigned char>(letter);
    }

    Entries entries_;
    /// A bit for each length that the start of a pattern has.
    uint64_t lengths_ = 0;
    bool is_built_ = false;
};

}  // namespace furrow::shm
