#include <gtest/gtest.h>

#include "os/error.hpp"
#include "session/model/codec.hpp"
#include "session/model/edits.hpp"

namespace furrow::session {
namespace {

constexpr uint64_t mebibyte = 1U << 20U;

/// From options as they are typed, such as {{"--subbuf-size", "1M"}}.
ChannelRequest typed(const std::map<std::string, std::string>& options) {
    ChannelRequest request;
    auto value = request.values.begin();
    for (const ChannelAttribute& attribute : channel_attributes()) {
        for (const auto& [option, text] : options) {
            if (std::string_view(attribute.option).ends_with(option)) *value = attribute.parse(text, option);
        }
        ++value;
    }
    return request;
}

template <typename Change>
std::optional<ErrorCode> refusal_of(Change change) {
    try {
        change();
        return std::nullopt;
    } catch (const Error& error) {
        return error.code();
    }
}

class SessionModel : public ::testing::Test {
protected:
    const Channel& channel(const std::string& name) const { return *editor.definition().find_channel(name); }

    Settings settings{.trace = {}, .output = "/traces"};
    Editor editor{{}, settings, 16 * mebibyte};
};

TEST_F(SessionModel, AChannelHasTheSessionsBufferUnlessItAsksForAnother) {
    editor.enable_channel("usual", {});
    editor.enable_channel("counted", typed({{"--num-subbuf", "8"}}));
    EXPECT_EQ(channel("usual").buffer_size(), 16 * mebibyte);
    EXPECT_EQ(channel("counted").buffer_size(), 4 * mebibyte);
    EXPECT_FALSE(channel("usual").overwrite);
    EXPECT_TRUE(editor.warnings().empty());
}

TEST_F(SessionModel, SizesAreRoundedUpWithAWarning) {
    editor.enable_channel("c", typed({{"--subbuf-size", "5000"}, {"--num-subbuf", "3"}}));
    EXPECT_EQ(channel("c").subbuffer_size, 8192U);
    EXPECT_EQ(channel("c").subbuffer_count, 4U);
    EXPECT_EQ(editor.warnings().size(), 2U);
}

TEST_F(SessionModel, EachAttributeIsSetStoredAndFixed) {
    for (const ChannelAttribute& attribute : channel_attributes()) {
        SCOPED_TRACE(attribute.option);
        // The system tests cover the policies, which are words.
        if (attribute.words[0] != nullptr || attribute.member == &Channel::reclaim_age) continue;
        const std::string name = attribute.stored_key;
        const std::string option = attribute.option;
        std::map<std::string, std::string> options{{"--tracefile-size", "8192"}, {"--subbuf-size", "8192"}};
        options[option.substr(option.find("--"))] = "16384";
        ASSERT_TRUE(editor.enable_channel(name, typed(options)));
        EXPECT_EQ(decode<Channel>(encode(channel(name))).*attribute.member, attribute.parse("16384", option));
        EXPECT_NE(attribute.listed_text(channel(name)).find("16384"), std::string::npos);
        EXPECT_FALSE(editor.enable_channel(name, typed(options)));
        options[option.substr(option.find("--"))] = "32768";
        EXPECT_EQ(refusal_of([&] { editor.enable_channel(name, typed(options)); }), ErrorCode::failure);
    }
}

TEST_F(SessionModel, AttributesThatContradictEachOtherAreRefused) {
    ChannelRequest blocking = typed({{"--blocking-timeout", "inf"}});
    blocking.overwrite = true;
    for (const ChannelRequest& request :
         {blocking, typed({{"--tracefile-count", "2"}}), typed({{"--subbuf-size", "1G"}})})
        EXPECT_EQ(refusal_of([&] { editor.enable_channel("c", request); }), ErrorCode::usage);
    EXPECT_TRUE(editor.definition().channels.empty());
}

TEST_F(SessionModel, ARuleIsAddedOnceAndCanBeSwitched) {
    EXPECT_TRUE(editor.enable_rule({}, {"shop:*"}));
    EXPECT_FALSE(editor.enable_rule({}, {"shop:*"}));
    editor.disable_rules({}, "shop:*");
    EXPECT_FALSE(channel(default_channel_name).rules.at(0).enabled);
    EXPECT_TRUE(editor.enable_rule({}, {"shop:*"}));
    EXPECT_EQ(channel(default_channel_name).rules, std::vector<Rule>{{"shop:*"}});
}

TEST_F(SessionModel, EachRefusalHasItsCode) {
    editor.enable_channel("own", {});
    editor.enable_rotation({.bytes = 1});
    EXPECT_EQ(refusal_of([&] { editor.enable_channel("a/b", {}); }), ErrorCode::invalid_channel_name);
    EXPECT_EQ(refusal_of([&] { editor.enable_channel("b", {shm::Scheme::per_process}); }),
              ErrorCode::other_buffer_scheme);
    EXPECT_EQ(refusal_of([&] { editor.disable_channel("other"); }), ErrorCode::no_such_channel);
    EXPECT_EQ(refusal_of([&] { editor.enable_rule({}, {"a"}); }), ErrorCode::channel_name_needed);
    EXPECT_EQ(refusal_of([&] { editor.enable_rule(facts_of(Domain::python).channel, {"a"}); }),
              ErrorCode::other_domain);
    EXPECT_EQ(refusal_of([&] { editor.disable_rules("own", "a"); }), ErrorCode::no_such_rule);
    EXPECT_EQ(refusal_of([&] { editor.enable_rotation({.bytes = 2}); }), ErrorCode::schedule_exists);
    EXPECT_EQ(refusal_of([&] { editor.disable_rotation({.microseconds = 1}); }), ErrorCode::no_such_schedule);
    EXPECT_EQ(refusal_of([&] { editor.track(shm::Attribute::user, "no such"); }), ErrorCode::no_such_user);
    EXPECT_EQ(refusal_of([&] { editor.track(shm::Attribute::group, "4294967295"); }),
              ErrorCode::no_such_group);
}

TEST_F(SessionModel, AChannelThatHasRecordedTakesNoContext) {
    Editor mixed({.channels = {{.name = "old", .sealed = true}, {.name = "new"}}}, settings, mebibyte);
    EXPECT_TRUE(mixed.add_context({}, "vpid"));
    EXPECT_TRUE(mixed.definition().channels[0].contexts.empty());
    EXPECT_EQ(mixed.definition().channels[1].contexts, std::vector<std::string>{"vpid"});
    EXPECT_EQ(mixed.warnings().size(), 1U);
    EXPECT_EQ(refusal_of([&] { mixed.add_context("old", "vpid"); }), ErrorCode::failure);
}

TEST_F(SessionModel, TrackingOneValueEndsTrackingAll) {
    const Tracker& tracker = editor.definition().trackers[static_cast<size_t>(shm::Attribute::user)];
    EXPECT_TRUE(editor.track(shm::Attribute::user, "root"));
    EXPECT_FALSE(editor.track(shm::Attribute::user, "0"));
    EXPECT_FALSE(tracker.allows_all);
    EXPECT_TRUE(editor.untrack(shm::Attribute::user, "0"));
    EXPECT_TRUE(tracker.allowed.empty());
}

TEST_F(SessionModel, TheConfigGivesBackItsDefinition) {
    editor.enable_rule({}, {.pattern = "caf\xe9:*", .filter = "size > 3"});
    const std::string config = compile(editor.definition());
    EXPECT_EQ(encode(decompile(shm::Blob(config))), encode(editor.definition()));
}

TEST(Patterns, AreSplitAtCommasThatAreNotEscaped) {
    EXPECT_EQ(split_patterns("a:*, b\\,c,", "-e"), (std::vector<std::string>{"a:*", "b\\,c"}));
    EXPECT_THROW(split_patterns("a,,b", "-e"), UsageError);
}

}  // namespace
}  // namespace furrow::session
