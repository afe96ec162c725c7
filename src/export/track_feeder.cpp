#include "export/track_feeder.hpp"

#include "analysis/model/names.hpp"
#include "analysis/profiles/causes.hpp"

namespace furrow::exports {
namespace {

using analysis::element;

/// Ids from here on are made up, for what has none or shares it with another machine's. Linux's end at 2^22.
constexpr int32_t first_invented_id = 1'000'000'000;

bool is_plausible(const std::optional<uint64_t>& id) { return id && *id > 0 && *id < first_invented_id; }

}  // namespace

void TrackFeeder::describe(const analysis::Process& process) {
    const int32_t pid = pids_[process.number];
    writer_.describe_process(
        process.number, pid,
        pid < first_invented_id ? analysis::display_name(process) : analysis::name_with_id(process));
}

void TrackFeeder::describe(const analysis::Thread& thread) {
    const uint32_t process = use(*thread.process);
    // Viewers know the first thread by its having the process's id.
    const int32_t tid = !thread.tid || thread.tid == thread.process->pid ? pids_[process]
                        : is_plausible(thread.tid)                       ? static_cast<int32_t>(*thread.tid)
                                                   : first_invented_id + static_cast<int32_t>(thread.number);
    writer_.describe_thread(thread.number, process, tid, analysis::display_name(thread));
}

uint32_t TrackFeeder::use(const analysis::Process& process) {
    int32_t& pid = element(pids_, process.number);
    if (pid != 0) return process.number;
    pid = first_invented_id + static_cast<int32_t>(process.number);
    if (is_plausible(process.pid)) {
        const analysis::Process*& owner = owners_of_pids_[static_cast<int32_t>(*process.pid)];
        if (owner == nullptr || owner->is_replaced) {
            owner = &process;
            pid = static_cast<int32_t>(*process.pid);
        }
    }
    describe(process);
    return process.number;
}

uint32_t TrackFeeder::use(const analysis::Thread& thread) {
    if (!std::exchange(element(threads_, thread.number).is_described, true)) describe(thread);
    return thread.number;
}

int64_t TrackFeeder::advance(const analysis::Thread& thread, int64_t time) {
    int64_t& latest = threads_[use(thread)].latest;
    return latest = std::max(latest, time);
}

void TrackFeeder::process_described(const analysis::Process& process) {
    if (element(pids_, process.number) != 0) describe(process);
}

void TrackFeeder::thread_described(const analysis::Thread& thread) {
    if (element(threads_, thread.number).is_described) describe(thread);
}

Mark TrackFeeder::mark_of(const analysis::Slice& slice, const ctf::Event* event) {
    // By TrackKind.
    constexpr Category categories[analysis::track_kind_count] = {
        Category::range, Category::range, Category::call,  Category::lock,
        Category::lock,  Category::lock,  Category::event, Category::event};
    const analysis::SliceLabel label = label_of(slice.kind, slice.name);
    Mark mark{.time = slice.begin,
              .thread = use(*slice.thread),
              .category = categories[static_cast<size_t>(slice.kind)],
              .name = label.text,
              .event = event};
    const symbols::Frame* const source =
        slice.site != analysis::no_location ? symbols::own_frame(pass().frames_of(slice.site)) : label.frame;
    if (source != nullptr) {
        mark.file = source->file;
        mark.line = source->line;
    }
    return mark;
}

void TrackFeeder::slice_began(const analysis::Slice& slice, const ctf::Event* event) {
    Mark mark = mark_of(slice, event);
    mark.time = advance(*slice.thread, slice.begin);
    survey_.nests(slice) ? writer_.begin(mark) : writer_.begin_overlapping(mark, slice.id);
}

void TrackFeeder::slice_ended(const analysis::Slice& slice, int64_t end, const ctf::Event* event) {
    if (survey_.nests(slice))
        writer_.end(advance(*slice.thread, end), slice.thread->number, event);
    else
        writer_.end_overlapping(end, slice.id, event);
}

void TrackFeeder::slice_completed(const analysis::Slice& slice, int64_t end, const ctf::Event* event) {
    // Allocations show only in the heap's counter.
    if (slice.kind == analysis::TrackKind::blocks) return;
    Mark mark = mark_of(slice, event);
    if (slice.kind == analysis::TrackKind::holds) return writer_.hold(mark, end);
    if (slice.is_unfinished) {
        // A deadlock is reported after the calls around it have ended, so it cannot nest in them.
        writer_.begin_overlapping(mark, slice.id);
        return writer_.end_overlapping(end, slice.id, nullptr);
    }
    mark.time = advance(*slice.thread, slice.begin);
    if (slice.kind == analysis::TrackKind::events) return writer_.instant(mark);
    writer_.begin(mark);
    writer_.end(advance(*slice.thread, end), mark.thread, nullptr);
}

void TrackFeeder::add_profile() {
    analysis::CauseFinder finder(pass());
    for (const analysis::ThreadHistory& history : pass().histories().threads) {
        if (!history.is_chosen) continue;
        const ctf::TimeRange time = pass().span();
        for (const analysis::StateSpan& span : history.spans_in(time)) {
            const analysis::Cause cause = finder.cause_of(history, span, pass().span());
            const std::string name = cause.description(&symbols::Frame::name);
            writer_.state({std::max(span.begin, time.begin), use(*history.thread), Category::state, name},
                          std::min(span.end, time.end));
        }
        for (const analysis::StackSample& sample : history.samples) {
            if (sample.is_chosen && time.contains(sample.time))
                writer_.sample(sample.time, use(*history.thread), finder.frames_of(sample.stack));
        }
    }
}

void TrackFeeder::heap_changed(const analysis::HeapSample& sample) {
    writer_.counter(
        {sample.time, use(*sample.process), "heap", static_cast<int64_t>(sample.process_bytes), true});
}

void TrackFeeder::memory_changed(const analysis::Process& process, analysis::MemoryKind kind, int64_t time,
                                 uint64_t bytes) {
    const char* const name = kind == analysis::MemoryKind::mapped ? "mapped" : "resident";
    writer_.counter({time, use(process), name, static_cast<int64_t>(bytes), true});
}

void TrackFeeder::counter_sampled(const analysis::Process& process, const ctf::Event& event, int64_t time,
                                  analysis::CounterValue value) {
    writer_.counter({time, use(process), event.name(), value});
}

void TrackFeeder::events_lost(const ctf::Notice& loss) {
    const int64_t begin = loss.begin == ctf::no_time || pass().is_start_cut()
                              ? std::max(pass().span().begin, loss.begin)
                              : loss.begin;
    writer_.loss({begin,
                  loss.kind == ctf::Notice::Kind::lost_packets ? "packets lost"
                  : loss.is_overwriting                        ? "events overwritten"
                                                               : "events lost",
                  loss.count, analysis::elapsed(begin, loss.end)});
}

}  // namespace furrow::exports
