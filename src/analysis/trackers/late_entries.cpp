#include "analysis/trackers/late_entries.hpp"

#include <numeric>

#include "analysis/model/processes.hpp"
#include "ctf/reader/cursor.hpp"

namespace furrow::analysis {
namespace {

/// The stored event follows it in a record.
struct EarlyEvent {
    /// It comes after the events of this time.
    int64_t due = 0;
    int64_t begin = 0;
    /// Among the trace's late entries and events of arguments.
    uint64_t number = 0;
};

EarlyEvent header_of(std::string_view record) {
    EarlyEvent header;
    std::memcpy(&header, record.data(), sizeof header);
    return header;
}

struct ThreadOfCalls {
    /// No later call can have begun before this, whatever its age says.
    int64_t floor = INT64_MIN;
    /// The time of its latest event that is not about a call.
    int64_t other_event = INT64_MIN;
    /// Set if its latest entry is taken early.
    std::optional<EarlyEvent> entry;
    /// The time of its latest late entry or exit.
    int64_t latest_call = INT64_MIN;
};

/// The recorder has seen it open, and not written.
struct RunningCall {
    uint32_t thread;
    size_t stream;
    ctf::TimeRange span;
    std::string record;

    /// A thread writes all its open calls along with any one. So it has written none since this began, or
    /// else it has written this one after the recorder looked. The middle allows for the error of the two
    /// times.
    bool has_ended(const ThreadOfCalls& own, const Coverage& coverage) const {
        return own.latest_call > std::midpoint(span.begin, span.end) ||
               coverage.has_gap_anywhere(stream, {span.end, INT64_MAX});
    }
};

}  // namespace

LateEntries::LateEntries(ctf::Catalog& catalog, const Vocabulary& vocabulary, const Coverage& coverage,
                         int64_t end) {
    LocationTable locations;
    Processes processes(locations, {}, nullptr, false, vocabulary.has(Role::thread_name));
    std::vector<uint64_t> repeats = coverage.repeats();
    std::vector<ThreadOfCalls> threads;
    // By process: the end of its first state dump, before which its addresses mean nothing.
    std::vector<std::optional<int64_t>> dump_ends;
    uint64_t count = 0;
    bool has_met_late_entry = false;
    ctf::StoredEvent copy;
    std::string record;
    std::vector<RunningCall> running;
    for (ctf::Cursor cursor(catalog); const ctf::Event* event = cursor.next();) {
        if (!repeats.empty() && repeats[event->stream->number] != 0) {
            --repeats[event->stream->number];
            continue;
        }
        const Binding& binding = vocabulary[*event->layout];
        const int64_t time = event->time == ctf::no_time ? 0 : event->time;
        const Thread& thread = processes.take(*event, binding, time);
        ThreadOfCalls& own = element(threads, thread.number);
        std::optional<int64_t>& dump_end = element(dump_ends, thread.process->number);
        if (binding.is_late_entry() || binding.role == Role::function_exit) own.latest_call = time;
        if (binding.role == Role::call_running) {
            const int64_t begin = std::max(own.floor, begin_of_late_call(*event, binding, time));
            const EarlyEvent early{std::max(begin, dump_end.value_or(begin)), begin, UINT64_MAX};
            copy.assign(*event);
            copy.save(record.assign(os::bytes_of(early)));
            running.push_back({thread.number,
                               event->stream->number,
                               {begin_of_late_call(*event, binding, time), time},
                               record});
            continue;
        }
        if (binding.is_late_entry()) {
            has_met_late_entry = true;
            const int64_t begin = own.floor = std::max(own.floor, begin_of_late_call(*event, binding, time));
            const int64_t due = std::max(begin, dump_end.value_or(begin));
            own.entry.reset();
            if (due < own.other_event || (due <= end && end < time)) own.entry = {due, begin};
        } else if (binding.role == Role::call_cut_short) {
            continue;
        } else if (binding.role != Role::call_arguments) {
            // A recording writes all of its entries late or none. Most have the class and never use it.
            if (binding.role == Role::function_entry && !has_met_late_entry) return;
            if (binding.role == Role::dump_end && !dump_end) dump_end = time;
            own.entry.reset();
            if (binding.role == Role::function_entry || binding.role == Role::function_exit ||
                binding.role == Role::stack_suspended || binding.role == Role::stack_resumed)
                own.floor = time;
            else
                own.other_event = time;
            continue;
        }
        const uint64_t number = count++;
        if (!own.entry) continue;
        own.entry->number = number;
        copy.assign(*event);
        copy.save(record.assign(os::bytes_of(*own.entry)));
        queues_.push(thread.number, record);
    }
    for (const RunningCall& call : running) {
        if (!call.has_ended(threads[call.thread], coverage)) queues_.push(call.thread, call.record);
    }
}

LateEntries::Replay::Replay(const LateEntries& entries) : queues_(entries.queues_), places_(queues_.size()) {
    for (size_t queue = 0; queue < places_.size(); ++queue) {
        places_[queue].place.queue = queue;
        load(queue);
    }
}

void LateEntries::Replay::load(size_t queue) {
    Head& head = places_[queue];
    head.record = queues_.next(head.place);
    if (!head.record.empty()) heads_.emplace(header_of(head.record).due, queue);
}

int64_t LateEntries::Replay::pop() {
    const size_t queue = heads_.extract(heads_.begin()).value().second;
    const std::string_view record = places_[queue].record;
    const EarlyEvent header = header_of(record);
    event_.load(record.substr(sizeof header));
    replayed_.insert(header.number);
    load(queue);
    return header.begin;
}

}  // namespace furrow::analysis
