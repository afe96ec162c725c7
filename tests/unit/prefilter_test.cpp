#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "ctf/metadata_writer.hpp"
#include "ctf/reader/cursor.hpp"
#include "filter/compiler.hpp"
#include "support/scratch_folder.hpp"

// The reader fits comparisons to each field's type. They must come out as the filter's own evaluator says.
namespace furrow::ctf {
namespace {

using filter::Value;

/// Each of `values` is what a filter should see of the event with the same place in `records`.
void compare(const FieldClass& type, const std::vector<std::string>& records,
             const std::vector<Value>& values, const std::vector<std::string>& constants) {
    const testing::ScratchFolder folder;
    const FieldClass payload = structure({{"number", unsigned_integer(8)}, {"x", type}});
    folder.write("metadata", ctf2_writer().whole({.streams = {{.events = {{.payload = payload}}}}}));
    std::string stream;
    for (size_t number = 0; number < records.size(); ++number)
        stream += static_cast<char>(number) + records[number];
    folder.write("stream", stream);
    Catalog catalog({folder.path()}, [](const Notice& notice) { ADD_FAILURE() << notice.text; });

    for (const std::string& constant : constants) {
        for (const char* relation : {"<", "<=", "==", "!=", ">=", ">"}) {
            const std::string expression = fmt::format("x {} {}", relation, constant);
            const std::string bytes = filter::compile(expression);
            std::vector<uint64_t> expected, found;
            for (size_t number = 0; number < values.size(); ++number) {
                if (filter::Program::check(bytes)->evaluate([&](size_t) { return values[number]; }))
                    expected.push_back(number);
            }
            Cursor cursor(catalog, {.filter = bytes});
            while (const Event* event = cursor.next())
                found.push_back(event->payload().member("number").bits());
            EXPECT_EQ(found, expected) << expression << " on " << int(type.bits) << " bits";
        }
    }
}

TEST(Prefilter, IntegersAtTheEndsOfTheirRanges) {
    for (const unsigned bits : {8U, 24U, 32U, 64U}) {
        for (const bool is_signed : {false, true}) {
            const uint64_t half = uint64_t{1} << (bits - 1);
            std::vector<std::string> records,
                constants{"0.5", "\"text\"", "-9223372036854775808", "9223372036854775807"};
            std::vector<Value> values;
            for (const uint64_t value : {uint64_t{0}, uint64_t{1}, half - 1, half, half + 1, 2 * half - 1}) {
                records.emplace_back();
                for (unsigned shift = 0; shift < bits; shift += 8)
                    records.back() += static_cast<char>(value >> shift);
                values.push_back(Value::of_unsigned(is_signed && value >= half ? value - 2 * half : value));
                for (const uint64_t near : {value, value + 1, 0 - value})
                    constants.push_back(std::to_string(static_cast<int64_t>(near)));
            }
            compare(integer(bits, is_signed).with_byte_order(ByteOrder::little), records, values, constants);
        }
    }
}

TEST(Prefilter, RealsWithZerosInfinitiesAndNaN) {
    std::vector<std::string> records;
    std::vector<Value> values;
    for (const double value :
         {0.0, -0.0, 5e-324, -5e-324, 1.5, std::nextafter(1.5, 2), 2.0, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
        records.emplace_back(os::bytes_of(value));
        values.push_back(Value::of_real(value));
    }
    compare(real(64), records, values,
            {"0", "0.0", "-0.0", "1.5", "2", "1.7976931348623157e308", "\"text\""});
}

TEST(Prefilter, Strings) {
    std::vector<std::string> records;
    std::vector<Value> values;
    for (const char* text : {"", "a", "ab", "ac", "abc", "a*"}) {
        records.push_back(std::string(text) + '\0');
        values.push_back(Value::of_text(text));
    }
    compare(string(), records, values, {"\"\"", "\"ab\"", R"("a\*")", "1"});
}

}  // namespace
}  // namespace furrow::ctf
