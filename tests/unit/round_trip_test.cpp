#include <gtest/gtest.h>

#include <sstream>

#include "ctf/metadata_writer.hpp"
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
        const auto fail = [](std::string_view message) { ADD_FAILURE() << message; };
        ListingRequest request;
        request.paths = {folder_.path() / "trace"};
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

    ScratchFolder folder_;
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
