#include <gtest/gtest.h>

#include <sstream>

#include "ctf/metadata_writer.hpp"
#include "pack/packing.hpp"
#include "pack/unpacking.hpp"
#include "query/sql/querying.hpp"
#include "query/sql/sqlite.hpp"
#include "random_trace.hpp"
#include "support/scratch_folder.hpp"
#include "view/listing.hpp"

namespace furrow::testing {
namespace {

using view::ListingRequest;

/// FURROW_ROUNDS=100 tries a hundred times as many seeds.
unsigned seed_count(unsigned usual) {
    const char* factor = std::getenv("FURROW_ROUNDS");
    return usual * (factor == nullptr ? 1 : std::stoul(factor));
}

class RoundTrip : public ::testing::Test {
protected:
    void write(const RandomTrace& trace, ctf::Format language) {
        metadata_ = ctf::metadata_writer(language).whole(trace.type);
        folder_.write("trace/metadata", metadata_);
        folder_.write("trace/stream", trace.stream);
    }

    std::string view(ListingRequest::Format format) const {
        ListingRequest request;
        request.paths = {folder_.path() / source_};
        request.format = format;
        request.output = folder_.path() / "ours";
        view::list_events(request, {fail, fail});
        return os::read_file(*request.output);
    }

    void expect_values(const RandomTrace& trace) const {
        std::istringstream lines(view(ListingRequest::Format::json_lines));
        std::vector<nlohmann::json> events;
        for (std::string line; std::getline(lines, line);) events.push_back(nlohmann::json::parse(line));
        ASSERT_EQ(events.size(), trace.events.size()) << metadata_;
        for (size_t number = 0; number < events.size(); ++number)
            ASSERT_EQ(events[number].dump(), trace.events[number].dump()) << metadata_;
    }

    static void fail(std::string_view message) { ADD_FAILURE() << message; }

    ScratchFolder folder_;
    std::string source_ = "trace";
    std::string metadata_;
};

TEST_F(RoundTrip, ValuesComeBackInBothLanguages) {
    for (unsigned seed = 0; seed < seed_count(150) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        const RandomTrace trace(seed, ctf::Format::ctf_1_8);
        for (const ctf::Format language : {ctf::Format::ctf_1_8, ctf::Format::ctf_2}) {
            write(trace, language);
            expect_values(trace);
        }
    }
}

TEST_F(RoundTrip, SoDoThoseThatOnlyCtf2Has) {
    for (unsigned seed = 0; seed < seed_count(200) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        const RandomTrace trace(seed, ctf::Format::ctf_2);
        write(trace, ctf::Format::ctf_2);
        expect_values(trace);
    }
}

TEST_F(RoundTrip, PackingLosesNothing) {
    source_ = "trace.furrow";
    for (unsigned seed = 0; seed < seed_count(100) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        const RandomTrace trace(seed, ctf::Format::ctf_2);
        write(trace, ctf::Format::ctf_2);
        const std::filesystem::path packed = folder_.path() / source_,
                                    unpacked = folder_.path() / std::to_string(seed);
        EXPECT_EQ(pack::pack({{folder_.path() / "trace"}, {}, packed}, {fail, fail}).events,
                  trace.events.size());
        expect_values(trace);
        pack::unpack(packed, unpacked);
        EXPECT_TRUE(os::read_file(unpacked / "stream") == trace.stream);
    }
}

TEST_F(RoundTrip, TablesHaveTheValues) {
    size_t compared = 0;
    for (unsigned seed = 0; seed < seed_count(100) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        const RandomTrace trace(seed, ctf::Format::ctf_2);
        if (trace.events.empty()) continue;
        write(trace, ctf::Format::ctf_2);
        const std::string name = trace.events[0]["name"], output = folder_.path() / "rows";
        query::sql::run_query({{folder_.path() / "trace"},
                               {},
                               "select * from " + query::sql::quoted_name(name),
                               query::sql::QueryRequest::Format::json_lines,
                               output},
                              {fail, fail});
        std::istringstream lines(os::read_file(output));
        for (const nlohmann::json& event : trace.events) {
            if (event["name"] != name) continue;
            std::string line;
            std::getline(lines, line);
            const nlohmann::json row = nlohmann::json::parse(line);
            for (const auto& field : event["fields"].items()) {
                const nlohmann::json cell = row.value(field.key(), nlohmann::json());
                if (field.value().is_array()) {
                    ASSERT_EQ(nlohmann::json::parse(cell.get<std::string>()).dump(), field.value().dump())
                        << metadata_;
                }
                if (!field.value().is_number_integer() || !cell.is_number_integer()) continue;
                ASSERT_EQ(cell.dump(), field.value().dump()) << metadata_;
                ++compared;
            }
        }
    }
    EXPECT_GT(compared, 100U);
}

TEST_F(RoundTrip, TheTextIsBabeltraces) {
    if (std::system("command -v babeltrace2 >/dev/null") != 0) GTEST_SKIP() << "babeltrace2 is not installed";
    const std::string command = "cd '" + folder_.path().string() + "' && babeltrace2 trace >theirs";
    for (unsigned seed = 0; seed < seed_count(80) && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        write(RandomTrace(seed, ctf::Format::ctf_1_8), ctf::Format::ctf_1_8);
        ASSERT_EQ(std::system(command.c_str()), 0) << metadata_;
        ASSERT_EQ(view(ListingRequest::Format::text), os::read_file(folder_.path() / "theirs")) << metadata_;
    }
}

}  // namespace
}  // namespace furrow::testing
