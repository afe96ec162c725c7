// A writer, the collector and the reader in one process, in any order of steps.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <furrow/reader.hpp>

#include <algorithm>

#include "collector/collector.hpp"
#include "collector/snapshot.hpp"
#include "session/files/session_folder.hpp"
#include "shm/buffer_files.hpp"
#include "shm/registry.hpp"
#include "shm/ring_writer.hpp"
#include "support/descriptions.hpp"
#include "support/scratch_folder.hpp"

namespace furrow {
namespace {

struct Reading {
    std::vector<uint64_t> numbers;
    uint64_t discarded = 0;
};

class Rig {
public:
    explicit Rig(bool overwrites) {
        session::Definition definition = session::Definition::for_this_machine(shm::Clock::monotonic);
        definition.channels.push_back({.overwrite = overwrites,
                                       .subbuffer_size = 4096,
                                       .subbuffer_count = 2,
                                       .rules = {{"*"}},
                                       .sealed = true});
        folder_ = session::create_session_folder(os::Directory(scratch_.path()), "session", {settings_},
                                                 definition);
        restart_collector();
        collector_->start_recording();

        const session::ConfigFile config(folder_);
        shm::SetName set{};
        const os::Descriptor registry = shm::claim_user_set(folder_.path().c_str(), set);
        RC_ASSERT(shm::append_entries(
            registry.get(),
            testing::describe_event("test:item", {{"number"}, {"text", FURROW_SHAPE_STRING}})));
        const os::Descriptor rings = shm::open_rings(
            folder_.path().c_str(), set, 0, shm::Geometry::of(config.session(), config.channels()[0]));
        RC_ASSERT(writer_.open(rings.get(), config.session(), config.channels()[0],
                               *status_.emplace(folder_, O_RDONLY)));
    }

    /// The text tells which event it belongs to. Long ones take a spare lane.
    void write(uint32_t length) {
        std::string content = std::string(os::bytes_of(written))
                                  .append(os::bytes_of(length))
                                  .append(length, letter_of(written));
        ++written;
        const size_t size = sizeof(shm::RecordHeader) + content.size();
        if (size <= shm::largest_cpu_record) {
            content.insert(0, os::bytes_of(shm::RecordLabel{static_cast<uint32_t>(size), 0}));
            content.append(os::restartable_copy_excess, '\0');
            writer_.append(thread_, reinterpret_cast<const shm::RecordLabel*>(content.data()));
        } else if (shm::SpareRecord record = writer_.reserve(thread_, 0, content.size())) {
            record.output().put(content.data(), content.size());
        }
    }

    collector::Collector& collector() { return *collector_; }
    void restart_collector() { collector_.emplace(folder_.path(), settings_, scratch_.path() / "trace"); }

    Reading snapshot() {
        const std::string name = "snapshot" + std::to_string(++snapshots_);
        collector::write_snapshot(folder_.path(), settings_, scratch_.path() / name);
        return read(name);
    }

    Reading read(const std::string& name) const {
        reader::Reader reader({scratch_.path() / name});
        Reading reading;
        while (const reader::Event* event = reader.next()) {
            const uint64_t number = reading.numbers.emplace_back(event->field("number").as_unsigned());
            RC_ASSERT(event->field("text").as_string().find_first_not_of(letter_of(number)) ==
                      std::string::npos);
        }
        RC_ASSERT(!reader.is_damaged());
        RC_ASSERT(std::ranges::adjacent_find(reading.numbers, std::greater_equal()) == reading.numbers.end());
        reading.discarded = reader.discarded_events();
        return reading;
    }

    uint64_t written = 0;

private:
    static char letter_of(uint64_t number) { return static_cast<char>('a' + number % 26); }

    testing::ScratchFolder scratch_;
    session::TraceSettings settings_ = session::TraceSettings::for_new_session("test", ctf::Format::ctf_1_8);
    os::Directory folder_;
    std::optional<session::StatusPage> status_;
    std::optional<collector::Collector> collector_;
    shm::RingWriter writer_;
    shm::WritingThread thread_{os::rseq_area(), static_cast<uint64_t>(gettid()), nullptr, 0, 0};
    int snapshots_ = 0;
};

uint32_t any_length() {
    return *rc::gen::resize(100,
                            rc::gen::weightedOneOf<uint32_t>({{30, rc::gen::inRange<uint32_t>(0, 60)},
                                                              {6, rc::gen::inRange<uint32_t>(0, 1400)},
                                                              {1, rc::gen::inRange<uint32_t>(0, 9000)}}));
}

int any_below(int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); }

RC_GTEST_PROP(Lanes, EachEventIsKeptOnceInOrderOrCounted, (bool overwrites)) {
    Rig rig(overwrites);
    for (int rounds = any_below(12); rounds > 0; --rounds) {
        for (int events = any_below(150); events > 0; --events) rig.write(any_length());
        switch (any_below(5)) {
            case 0: rig.restart_collector(); break;
            case 1: rig.collector().rotate(); break;
            case 2: rig.snapshot(); break;
            case 3:
                rig.collector().stop_recording();
                rig.collector().start_recording();
                break;
            default: rig.collector().collect(true);
        }
    }
    rig.collector().stop_recording();
    const Reading reading = rig.read("trace");
    RC_ASSERT(reading.numbers.size() + reading.discarded == rig.written);
    RC_ASSERT(rig.collector().report().total().kept == reading.numbers.size());
    RC_ASSERT(rig.collector().report().total()[collector::Loss::damaged] == 0U);
}

RC_GTEST_PROP(Lanes, NothingIsLostWhileThereIsRoom, ()) {
    Rig rig(false);
    for (int events = any_below(100); events > 0; --events) {
        rig.write(std::min<uint32_t>(any_length(), 7000));
        rig.collector().collect(true);
    }
    rig.collector().stop_recording();
    RC_ASSERT(rig.read("trace").numbers.size() == rig.written);
}

RC_GTEST_PROP(Lanes, ASnapshotEndsWithTheLastEvent, ()) {
    Rig rig(true);
    for (int events = 1 + any_below(600); events > 0; --events)
        rig.write(std::min<uint32_t>(any_length(), 7000));
    const Reading reading = rig.snapshot();
    RC_ASSERT(!reading.numbers.empty() && reading.numbers.back() == rig.written - 1 &&
              reading.discarded == 0U);
}

}  // namespace
}  // namespace furrow
