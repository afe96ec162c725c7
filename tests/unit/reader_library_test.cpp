#include <gtest/gtest.h>
#include <furrow/reader.hpp>

#include <thread>

#include "support/scratch_folder.hpp"

namespace furrow::reader {
namespace {

using namespace std::string_literals;

class ReaderLibrary : public ::testing::Test {
protected:
    ReaderLibrary() {
        folder_.write("metadata", R"(
            typealias integer { size = 8; } := u8;
            trace { major = 1; minor = 8; byte_order = le; };
            env { hostname = "mill"; };
            stream {
                packet.context := struct { u8 events_discarded; u8 packet_seq_num; u8 cpu_id; };
                event.header := struct { u8 timestamp; };
                event.context := struct { u8 vtid; };
            };
            event {
                name = "probe"; loglevel = 6;
                fields := struct {
                    integer { size = 8; signed = true; } level;
                    enum : u8 { text, pair } tag;
                    variant <tag> { string text; struct { u8 items[2]; } pair; } detail;
                };
            };)");
        folder_.write("stream", stream_);
    }

    std::vector<int64_t> times(const Options& options) const {
        std::vector<int64_t> found;
        Reader reader({folder_.path()}, options);
        while (const Event* event = reader.next()) found.push_back(event->time().value_or(-1));
        return found;
    }

    testing::ScratchFolder folder_;
    const std::string stream_ = "\3\0\2"s + "\x0A\7\xFF\0hi\0"s + "\x14\7\1\1\5\6"s;
};

TEST_F(ReaderLibrary, GivesEventsAndTheirFields) {
    Reader reader({folder_.path()});
    const Event* event = reader.next();
    ASSERT_NE(event, nullptr);
    EXPECT_EQ(event->name(), "probe");
    EXPECT_EQ(event->log_level(), 6);
    EXPECT_EQ(event->environment("hostname"), "mill");
    EXPECT_EQ(event->file(), folder_.path() / "stream");
    EXPECT_EQ(event->context("vtid").as_unsigned(), 7U);
    EXPECT_EQ(event->context("cpu_id").as_real(), 2);
    EXPECT_EQ(event->field("level").as_signed(), -1);
    EXPECT_EQ(event->field("tag").labels(), std::vector<std::string_view>{"text"});
    EXPECT_EQ(event->payload()[2].name(), "detail");
    EXPECT_EQ(event->payload()[2].as_string(), "hi");

    event = reader.next();
    ASSERT_NE(event, nullptr);
    EXPECT_EQ(event->field("detail")["items"].size(), 2U);
    EXPECT_EQ(event->field("detail")["items"][1].as_unsigned(), 6U);
    EXPECT_EQ(reader.next(), nullptr);
    EXPECT_EQ(reader.next(), nullptr);
    EXPECT_EQ(reader.discarded_events(), 3U);
    EXPECT_FALSE(reader.is_damaged());
}

TEST_F(ReaderLibrary, RefusesToTakeAFieldForWhatItIsNot) {
    Reader reader({folder_.path()});
    const Event& event = *reader.next();
    EXPECT_FALSE(event.specific_context());
    EXPECT_EQ(event.field("none")["deeper"][3].kind(), Field::Kind::none);
    EXPECT_THROW(event.field("none").as_signed(), Error);
    EXPECT_THROW(event.field("level").as_unsigned(), Error);
    EXPECT_THROW(event.field("level").as_string(), Error);
    EXPECT_THROW(event.field("detail").as_real(), Error);
}

TEST_F(ReaderLibrary, Selects) {
    Options options;
    EXPECT_EQ(times(options), (std::vector<int64_t>{10, 20}));
    options.filter = "level > 0";
    EXPECT_EQ(times(options), std::vector<int64_t>{20});
    options = {};
    options.begin = options.end = 10;
    EXPECT_EQ(times(options), std::vector<int64_t>{10});
    options.exclusions = {"pro*"};
    EXPECT_TRUE(times(options).empty());
    options.filter = "level >";
    EXPECT_THROW(times(options), Error);
    EXPECT_THROW(Reader({folder_.path() / "none"}), Error);
}

TEST_F(ReaderLibrary, ReportsDamageAndGoesOn) {
    folder_.write("stream", stream_.substr(0, stream_.size() - 1));
    std::vector<Notice> notices;
    Options options;
    options.on_notice = [&](const Notice& notice) { notices.push_back(notice); };
    EXPECT_EQ(times(options), std::vector<int64_t>{10});
    ASSERT_EQ(notices.size(), 2U);
    EXPECT_EQ(notices[0].kind, Notice::Kind::discarded_events);
    EXPECT_EQ(notices[1].kind, Notice::Kind::damage);
    EXPECT_NE(notices[1].message.find("stream: offset 10"), std::string::npos) << notices[1].message;
}

TEST_F(ReaderLibrary, FollowsAGrowingTrace) {
    Options options;
    options.follow = true;
    Reader reader({folder_.path()}, options);
    ASSERT_TRUE(reader.next() && reader.next());
    os::File(folder_.path() / "stream", O_WRONLY | O_APPEND).write("\x1E\7\1\1\5\6");
    EXPECT_EQ(reader.next()->time(), 30);
}

TEST_F(ReaderLibrary, FollowsFromOneProcessToTheNext) {
    std::string metadata = os::File(folder_.path() / "metadata", O_RDONLY).read_all();
    metadata.insert(metadata.find("hostname"), R"(furrow_version = "1"; tracer_buffering_scheme = "pid"; )");
    const auto add_process = [&](const std::string& name) {
        create_directories(folder_.path() / "pid" / name);
        folder_.write("pid/" + name + "/metadata", metadata);
        folder_.write("pid/" + name + "/stream", stream_);
    };
    add_process("first");
    // Newer metadata would count as being written.
    std::this_thread::sleep_for(std::chrono::milliseconds(600));
    Options options;
    options.follow = true;
    Reader reader({folder_.path() / "pid"}, options);
    ASSERT_TRUE(reader.next() && reader.next());
    add_process("second");
    EXPECT_NE(reader.next(), nullptr);
}

}  // namespace
}  // namespace furrow::reader
