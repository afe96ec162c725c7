#include "export/track_feeder.hpp"

#include "analysis/model/names.hpp"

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

void TrackFeeder::call_began(const analysis::Thread& thread, const analysis::Call& call) {
    const symbols::Frame& frame = pass_.function_of(call.function);
    std::string& name = element(function_names_, call.function);
    if (name.empty()) name = frame.name();
    writer_.begin({advance(thread, call.begin), thread.number, Category::call, name, frame.file, frame.line});
}

void TrackFeeder::call_ended(const analysis::Thread& thread, const analysis::Call&, int64_t end) {
    writer_.end(advance(thread, end), thread.number, nullptr);
}

void TrackFeeder::range_began(const analysis::Range& range, const ctf::Event& event) {
    const Mark mark{.time = advance(*range.thread, range.begin),
                    .thread = range.thread->number,
                    .category = Category::range,
                    .name = pass_.range_name(range.name),
                    .event = &event};
    if (survey_.nests(range))
        writer_.begin(mark);
    else
        writer_.begin_overlapping(mark, range.id);
}

void TrackFeeder::range_ended(const analysis::Range& range, int64_t end, const ctf::Event* event) {
    if (survey_.nests(range))
        writer_.end(advance(*range.thread, end), range.thread->number, event);
    else
        writer_.end_overlapping(end, range.id, event);
}

Mark TrackFeeder::mark_of(const analysis::LockSpan& span, const char* verb, std::vector<std::string>& names) {
    std::string& name = element(names, span.lock);
    if (name.empty()) name = verb + pass_.lock_name(span.lock);
    Mark mark{span.begin, use(*span.thread), Category::lock, name};
    if (const symbols::Frame* site = symbols::own_frame(pass_.frames_of(span.site))) {
        mark.file = site->file;
        mark.line = site->line;
    }
    return mark;
}

void TrackFeeder::lock_held(const analysis::LockSpan& hold, bool) {
    writer_.hold(mark_of(hold, "hold ", hold_names_), hold.end);
}

void TrackFeeder::lock_waited(const analysis::LockSpan& wait, analysis::WaitOutcome outcome) {
    Mark mark = mark_of(wait, "wait for ", wait_names_);
    if (outcome == analysis::WaitOutcome::unfinished) {
        // A deadlock is told after the calls around it have ended. No range has this id.
        writer_.begin_overlapping(mark, 0);
        return writer_.end_overlapping(wait.end, 0, nullptr);
    }
    mark.time = advance(*wait.thread, wait.begin);
    writer_.begin(mark);
    writer_.end(advance(*wait.thread, wait.end), mark.thread, nullptr);
}

void TrackFeeder::block_allocated(const analysis::Thread& thread, const analysis::Block&, int64_t time,
                                  uint64_t live_bytes) {
    writer_.counter({time, use(*thread.process), "heap", static_cast<int64_t>(live_bytes), true});
}

void TrackFeeder::block_freed(const analysis::Thread& thread, const analysis::Block& block, int64_t time,
                              uint64_t live_bytes) {
    block_allocated(thread, block, time, live_bytes);
}

void TrackFeeder::instant(const analysis::Thread& thread, const ctf::Event& event, int64_t time) {
    writer_.instant(
        {.time = advance(thread, time), .thread = thread.number, .name = event.name(), .event = &event});
}

void TrackFeeder::counter_changed(const analysis::Thread& thread, const ctf::Event& event, int64_t time,
                                  double value) {
    CounterSample sample{time, use(*thread.process), event.name(), value};
    // From the field, as a double does not hold every integer.
    const ctf::Field field = event.payload().member("value");
    if (field && field.kind() == ctf::Kind::integer && (field.type().is_signed || field.bits() <= INT64_MAX))
        sample.value = static_cast<int64_t>(field.integer());
    writer_.counter(sample);
}

void TrackFeeder::events_lost(const ctf::Notice& loss) {
    const int64_t begin = loss.begin == ctf::no_time ? pass_.span().begin : loss.begin;
    writer_.loss({begin,
                  loss.kind == ctf::Notice::Kind::lost_packets ? "packets lost"
                  : loss.is_overwriting                        ? "events overwritten"
                                                               : "events lost",
                  loss.count, analysis::elapsed(begin, loss.end)});
}

}  // namespace furrow::exports
