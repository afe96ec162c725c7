// The input is one byte that chooses the kind of lane, then what the lane holds.

#include "collector/drain/transcoder.hpp"
#include "support/descriptions.hpp"
#include "target.hpp"

namespace furrow::fuzz::records_target {

void run(std::string_view input) {
    using collector::Batch;
    using collector::Step;
    if (input.empty()) return;
    const bool has_contexts = (input[0] & 2) == 0;
    collector::EventTable events(has_contexts ? std::vector<Step>{{4, Step::tagged}, {}}
                                              : std::vector<Step>(1));
    ctf::EventClass usual_class;
    usual_class.id = 1;
    events.add(64, {usual_class, {{4, Step::string}, {40, Step::string}, {2}}});
    events.add(0, collector::lay_out_event(shm::Blob(testing::describe_every_shape())));
    collector::TimeMap times(shm::Clock::monotonic);
    times.extrapolate();

    const size_t size = input.size() - 1;
    std::vector<std::byte> records(size + Batch::slack);
    std::vector<std::byte> packet(sizeof(collector::PacketHeader) + size + Batch::slack);
    std::copy_n(reinterpret_cast<const std::byte*>(input.data()) + 1, size, records.data());
    const Batch batch{
        .records = {records.data(), size}, .until_lane_end = 1024, .from_spare_lane = (input[0] & 1) != 0};
    collector::WrittenKeys written;
    const collector::Transcoded result =
        collector::Transcoder(events, times).transcode(batch, packet.data(), written);
    require(result.packet.bytes.size() <= sizeof(collector::PacketHeader) + size,
            "no event outgrows its record");
    require(result.packet.events == shm::events_between(0, result.advance), "each event is counted");
    require(result.packet.begin_time <= result.packet.end_time, "time does not run backwards");
}

std::vector<std::string> seeds() {
    using namespace std::string_literals;
    const std::string content = "vpid\x0b\2\0\0\0me"s + "\1real\3\0\0\0abcpair\2xy"s;
    std::vector<std::string> inputs;
    for (const std::string& cpu : {""s, "cpu0"s}) {
        const shm::RecordHeader header{5, static_cast<uint32_t>(sizeof header + cpu.size() + content.size()),
                                       0};
        std::string record = std::string(os::bytes_of(header)).append(cpu).append(content);
        record.resize((record.size() + 7) / 8 * 8);
        inputs.push_back((cpu.empty() ? "0"s : "1"s).append(record).append(record));
    }
    const std::string usual = "four\3\0\0\0abc"s + std::string(40, 'x') + "\0\0\0\0xy"s;
    std::string record(os::bytes_of(shm::RecordHeader{5, static_cast<uint32_t>(16 + usual.size()), 64}));
    record.append(usual).resize((16 + usual.size() + 7) / 8 * 8);
    inputs.push_back("2" + record + record + record);
    return inputs;
}

const bool is_added = add_target("records", {run, seeds});

}  // namespace furrow::fuzz::records_target
