#include "io/json_writer.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace furrow::io {
namespace {

std::string sample_json(JsonStyle style) {
    JsonWriter json(style);
    json.object([&] {
        json.key("numbers").tuple(INT64_MIN, UINT64_MAX, 0.5, std::nan(""));
        json.member("empty", std::vector<std::string>());
        json.escaped_key("a\"b").object([] {});
        json.key("rows").objects(std::vector{1}, [&](int) {
            json.member_or_null("name", "");
            json.member("id", std::optional(3));
            json.member("flag", true);
        });
    });
    return std::string(json.text());
}

TEST(JsonWriter, PutsCommasAndIndentsAsOtherWritersDo) {
    EXPECT_EQ(sample_json({}),
              R"({"numbers":[-9223372036854775808,18446744073709551615,0.5,null],"empty":[],)"
              R"("a\"b":{},"rows":[{"name":null,"id":3,"flag":true}]})");
    EXPECT_EQ(sample_json(readable_json), nlohmann::ordered_json::parse(sample_json({})).dump(2));
}

TEST(JsonWriter, BreaksLinesWhereAsked) {
    JsonWriter json({});
    json.array([&] {
        for (const int number : {1, 2}) {
            json.break_line();
            json.value(number);
        }
        json.break_line();
    });
    EXPECT_EQ(json.text(), "[\n1,\n2\n]");
}

TEST(JsonString, EscapesByDialect) {
    const std::string text = "<\n\x7f\xc3\xa9\xf0\x9f\x8c\xbe\xe2\x82";
    EXPECT_EQ(json_string(text, JsonDialect::utf8), R"("<\n\u007fé🌾\ufffd\ufffd")");
    EXPECT_EQ(json_string(text, JsonDialect::script), R"("\u003c\n\u007fé🌾\ufffd\ufffd")");
    EXPECT_EQ(json_string(text, JsonDialect::ascii), R"("<\n\u007f\u00e9\ud83c\udf3e\ufffd")");
    EXPECT_EQ(json_string(text, JsonDialect::ascii_script),
              R"("\u003c\u000a\u007f\u00e9\ud83c\udf3e\ufffd\ufffd")");
}

RC_GTEST_PROP(JsonString, TheAsciiDialectAgreesWithAnotherWriter, (const std::vector<uint8_t>& choices)) {
    // The bytes at which the rules of UTF-8 and of JSON change.
    constexpr std::string_view bytes =
        "a\"\\\b\x1f\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xe1\xed\xf0\xf1\xf4\xf5";
    std::string text;
    for (const uint8_t choice : choices) text += bytes[choice % bytes.size()];
    RC_ASSERT(json_string(text, JsonDialect::ascii) ==
              nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

}  // namespace
}  // namespace furrow::io
