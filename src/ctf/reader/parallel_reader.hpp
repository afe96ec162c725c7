#pragma once

#include <memory>
#include <span>

#include "ctf/reader/catalog.hpp"
#include "ctf/reader/selection.hpp"
#include "io/byte_buffer.hpp"

// Reads packets on all cores. Each thread turns events into records, and the caller's thread gets the
// records in the order of time.
namespace furrow::ctf {

/// Sees events in no particular order. Each thread has its own.
class EventConsumer {
public:
    virtual ~EventConsumer() = default;
    /// What it appends to `output`, if anything, is the event's record.
    virtual void consume(const Event& event, io::ByteBuffer& output) = 0;
};

/// Its bytes follow it in memory, and ByteBuffer::slack more can be read after those.
struct [[gnu::packed, gnu::may_alias]] Record {
    int64_t time;
    uint64_t cycles;
    size_t size;

    std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size}; }
    /// The one after it in the same buffer.
    const Record* next() const { return reinterpret_cast<const Record*>(bytes().end()); }
};

/// Appends the event's record to `output`. Returns false, and appends nothing, if `consumer` makes none.
[[gnu::always_inline]] inline bool add_record(const Event& event, EventConsumer& consumer,
                                              io::ByteBuffer& output) {
    const size_t start = output.size();
    output.commit(output.reserve(sizeof(Record)) + sizeof(Record));
    consumer.consume(event, output);
    const size_t size = output.size() - start - sizeof(Record);
    *reinterpret_cast<Record*>(output.data() + start) = {event.time, event.cycles, size};
    if (size == 0) output.truncate(start);
    return size != 0;
}

/// Used on the caller's thread only, as is the catalog's handler of notices.
class RecordConsumer {
public:
    virtual ~RecordConsumer() = default;
    /// Returns whether it wants more.
    virtual bool consume(std::span<const Record* const> records) = 0;
    /// Called now and then, also while no records come. `bytes` is a part of Catalog::bytes().
    /// Returns whether to go on.
    virtual bool note_progress(uint64_t bytes) = 0;
};

/// How many threads are worth using here.
size_t reader_thread_count();

/// Uses one thread for each of `event_consumers`, the caller's being one. The catalog must not be live.
/// Passes on what a consumer throws.
void read_in_parallel(const Catalog& catalog, const Selection& selection,
                      const std::vector<EventConsumer*>& event_consumers, RecordConsumer& record_consumer);

}  // namespace furrow::ctf
