#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "filter/compiler.hpp"
#include "os/error.hpp"

namespace furrow::filter {
namespace {

using Fields = std::map<std::string, Value>;

bool holds(const std::string& expression, const Fields& fields = {}) {
    const std::string bytes = compile(expression);
    const Program program = Program::check(bytes).value();
    return program.evaluate([&](size_t number) {
        const auto found = fields.find(spell(program, program.reference(number)));
        return found == fields.end() ? Value::absent() : found->second;
    });
}

std::string mistake(const std::string& expression) {
    try {
        compile(expression);
    } catch (const UsageError& error) {
        return error.what();
    }
    return "accepted";
}

TEST(Filter, KeepsAsManyEventsAsLttngDoes) {
    const std::map<std::string, int> expected{
        {"seq < 10", 10},
        {"10 > seq", 10},
        {"seq >= 10 && seq <= 19 || seq == 99", 11},
        {"!(seq & 1)", 50},
        {"(seq >> 4) == 0x2", 16},
        {"(seq ^ 5) == 0 || (1 << 3) == seq", 2},
        {"seq & 3 == 3", 25},
        {"seq", 99},
        {"-seq < -97", 2},
        {"~seq == -1", 1},
        {"ratio > 24.75", 50},
        {"ratio == seq", 1},
        {"(seq < 50) == (seq & 1)", 50},
        {R"(text == "GET*")", 75},
        {R"("*T /*" == text)", 100},
        {R"(text == "PUT /b\*")", 25},
        {R"(text != "GET /a")", 25},
        {R"(text > "H")", 25},
        {"text == text", 100},
    };
    for (const auto& [expression, count] : expected) {
        int kept = 0;
        for (int seq = 0; seq < 100; ++seq) {
            kept += holds(expression, {{"seq", Value::of_signed(seq)},
                                       {"ratio", Value::of_real(seq / 2.0)},
                                       {"text", Value::of_text(seq % 4 == 0 ? "PUT /b*" : "GET /a")}});
        }
        EXPECT_EQ(kept, count) << expression;
    }
}

TEST(Filter, FollowsLttngsPrecedenceAndNumbers) {
    for (const char* expression : {"2 & 2 == 2", "1 | 2 ^ 3 & 4 << 1 == 3", "1 < 2 == 1", "1 || 0 && 0",
                                   "010 == 8", "17.34e9 > 1", ".5 < 1", "0xFFFFFFFFFFFFFFFF == -1",
                                   "-1 >> 63 == 1", "5UL == +5", "/* why */ !0 // not", R"("ab" == "a*")"}) {
        EXPECT_TRUE(holds(expression)) << expression;
    }
    EXPECT_TRUE(holds("big < 0", {{"big", Value::of_unsigned(UINT64_MAX)}}));
    EXPECT_TRUE(holds("x != 1 && !(x < 1) && !(x >= 1)", {{"x", Value::of_real(NAN)}}));
}

TEST(Filter, IsFalseAsAWholeWhenAnOperationDoesNotApply) {
    const Fields fields{{"n", Value::of_signed(64)}, {"r", Value::of_real(1)}, {"s", Value::of_text("a")}};
    for (const std::string expression :
         {"1 << n", "1 >> -1", "r & 1", "s == 1", "n == \"a\"", "s", "gone[2] == 1", "s == n"}) {
        EXPECT_FALSE(holds(expression, fields)) << expression;
        EXPECT_FALSE(holds("!(" + expression + ")", fields)) << expression;
    }
}

TEST(Filter, ListsEachReferenceOnce) {
    const std::string bytes = compile(
        "msg.user[1] . data[ 0x2 ] || $ctx.perf:thread:task-clock > $app.my.app:user || msg.user[1].data[2]");
    const Program program = Program::check(bytes).value();
    ASSERT_EQ(program.reference_count(), 3U);
    EXPECT_EQ(spell(program, program.reference(0)), "msg.user[1].data[2]");
    EXPECT_EQ(program.reference(1).scope, Scope::context);
    EXPECT_EQ(program.reference(1).name, "perf:thread:task-clock");
    EXPECT_EQ(program.reference(2).scope, Scope::application);
    EXPECT_EQ(program.reference(2).name, "my.app:user");
}

TEST(Filter, PointsAtTheMistake) {
    EXPECT_EQ(mistake("seq = 3"),
              "invalid filter, column 5: '=' is not an operator; compare with '=='\n    seq = 3\n        ^");
    const std::map<std::string, int> columns{
        {"", 1},           {"a +1", 3},         {"(a", 1},
        {"a)", 2},         {"a == \"b", 6},     {"a[-1]", 3},
        {"a[b]", 3},       {"$cxt.a", 1},       {"$app.a", 7},
        {"a &&", 5},       {"\"a\"", 1},        {"1 == \"a\"", 6},
        {"a & 1.5", 5},    {"09", 1},           {"a < \"*\"", 5},
        {"\"é\" == ?", 8}, {"a == \"\\n\"", 7}, {"99999999999999999999", 1}};
    for (const auto& [expression, column] : columns) {
        EXPECT_TRUE(mistake(expression).starts_with("invalid filter, column " + std::to_string(column) + ":"))
            << mistake(expression);
    }
}

TEST(Filter, HasLimitsAboveWhatUsersWrite) {
    std::string list = "id == 0";
    for (int id = 1; id < 4000; ++id) list += " || id == " + std::to_string(id);
    EXPECT_TRUE(holds(list, {{"id", Value::of_signed(3999)}}));
    EXPECT_TRUE(holds(std::string(100, '(') + "1" + std::string(100, ')')));
    EXPECT_NE(mistake(std::string(60'000, '(')).find("deeper than"), std::string::npos);
    EXPECT_NE(mistake(std::string(60'000, '!') + "1").find("deeper than"), std::string::npos);
    EXPECT_NE(mistake(std::string(70'000, ' ') + "1").find("longer than"), std::string::npos);
}

TEST(Filter, DamagedBytesAreRefusedOrHarmless) {
    const std::string bytes = compile(R"(a[1].b & 3 == 3 && t == "x*" || c < 2.5)");
    for (size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(Program::check(bytes.substr(0, size)));
    for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
        std::string damaged = bytes;
        damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
        const std::optional<Program> program = Program::check(damaged);
        if (!program) continue;
        program->evaluate([&](size_t number) {
            EXPECT_LT(number, program->reference_count());
            return number == 1 ? Value::of_text("y") : Value::of_signed(3);
        });
    }
}

}  // namespace
}  // namespace furrow::filter
