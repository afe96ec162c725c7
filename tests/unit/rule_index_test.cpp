#include "shm/rule_index.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "session/model/definition.hpp"

namespace furrow::shm {
namespace {

RC_GTEST_PROP(RuleIndex, FindsWhatTryingEachRuleFinds, ()) {
    const auto word_of = [](const char* letters) {
        return rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string(letters))));
    };
    // Past the longest start that the index looks at.
    const std::string common(*rc::gen::element(0, 61), 'a');
    session::Definition definition = session::Definition::for_this_machine(Clock::monotonic);
    for (int channel = 0; channel < 2; ++channel) {
        definition.channels.push_back({.subbuffer_size = 4096, .subbuffer_count = 2});
        for (const std::string& pattern : *rc::gen::container<std::vector<std::string>>(word_of("ab*\\")))
            definition.channels.back().rules.push_back({common + pattern});
    }
    const std::string bytes = session::compile(definition);
    const Blob config(bytes);
    RuleIndex<std::vector<RuleEntry>> index;
    index.build(config);

    const std::string name = common + *word_of("ab*");
    for (uint32_t channel = 0; channel < 2; ++channel) {
        std::multiset<std::string_view> wanted;
        std::multiset<std::string_view> found;
        for (const RuleConfig rule : config[config[config.root<SessionConfig>().channels][channel].rules]) {
            if (selects(config, rule, name, 6)) wanted.insert(config[rule.pattern]);
        }
        index.for_each_selecting(config, channel, name, 6, [&](const RuleConfig& rule) {
            found.insert(config[rule.pattern]);
            return true;
        });
        RC_ASSERT(found == wanted);
    }
}

}  // namespace
}  // namespace furrow::shm
