#include <gtest/gtest.h>

#include <random>

#include "collector/drain/transcoder.hpp"
#include "collector/sinks/direct_writes.hpp"
#include "os/pages.hpp"

namespace furrow::collector {
namespace {

/// Records for a CPU's lane, which take the quick loop, and the same for a spare lane, which do not.
struct TwinRecords {
    void add(uint32_t id, uint64_t time, const std::string& content) {
        for (std::string* lane : {&of_cpu, &spare}) {
            const std::string cpu(lane == &spare ? sizeof(uint32_t) : 0, '\0');
            const auto size = static_cast<uint32_t>(sizeof(shm::RecordHeader) + cpu.size() + content.size());
            lane->append(os::bytes_of(shm::RecordHeader{time, size, id})).append(cpu).append(content);
            lane->resize(os::round_up(lane->size(), shm::record_alignment), 'x');
        }
    }

    std::string of_cpu;
    std::string spare;
};

std::string converted(const Transcoder& transcoder, std::string records, bool is_spare) {
    const size_t size = records.size();
    records.resize(size + Batch::slack);
    std::vector<std::byte> packet(sizeof(PacketHeader) + records.size());
    WrittenKeys keys;
    const Batch batch{std::as_bytes(std::span(records.data(), size)), UINT32_MAX, is_spare};
    const std::span<std::byte> bytes = transcoder.transcode(batch, packet.data(), keys).packet.bytes;
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST(Transcoder, ItsQuickLoopAgreesWithTheGeneralOne) {
    std::mt19937_64 random(1);
    const auto letters = [&](size_t size) {
        std::string text(size, '\0');
        for (char& letter : text) letter = static_cast<char>(random() % 200);
        return text;
    };
    const TimeMap times(shm::Clock::plug_in);
    size_t bytes = 0;
    for (int round = 0; round < 300; ++round) {
        EventTable table({Step{}});
        std::vector<EventLayout> layouts(3);
        for (uint32_t number = 0; number < layouts.size(); ++number) {
            layouts[number].event_class.id = number;
            for (uint32_t strings = 0; strings < number; ++strings)
                layouts[number].steps.push_back({random() % 70, Step::string});
            layouts[number].steps.push_back({random() % 2 * (random() % 70)});
            table.add(64 * number, layouts[number]);
        }
        TwinRecords records;
        for (uint64_t count = 0, time = 1000; count < 100; ++count) {
            const uint32_t number = random() % 20 / 9;
            std::string content;
            for (const Step& step : layouts[number].steps) {
                const auto length = static_cast<uint32_t>(random() % 70);
                content += letters(step.fixed_size);
                if (step.then == Step::string) content.append(os::bytes_of(length)).append(letters(length));
            }
            if (random() % 300 == 0) content += 'x';
            time += random() % 50 == 0 ? random() % (uint64_t{1} << 33U) : random() % 100 - 10;
            records.add(64 * number, time, content);
        }
        const std::string quick = converted(Transcoder(table, times), records.of_cpu, false);
        ASSERT_EQ(quick, converted(Transcoder(table, times), records.spare, true)) << round;
        bytes += quick.size();
    }
    EXPECT_GT(bytes, 1'000'000U);
}

TEST(DirectWrites, ASlowDiskIsLeftToTheCacheForAWhile) {
    constexpr size_t size = 1U << 20U;
    DirectWrites writes;
    for (int count = 0; count < 1000; ++count)
        writes.note_time(size, (count % 100 == 0 ? 30 : 1) * os::millisecond);
    EXPECT_TRUE(writes.is_worthwhile(size));
    for (int count = 0; count < 10; ++count) writes.note_time(size, 10 * os::millisecond);
    int cached = 0;
    while (!writes.is_worthwhile(size)) ++cached;
    EXPECT_EQ(cached, 1024);
}

}  // namespace
}  // namespace furrow::collector
