#include "analysis/walk.hpp"

#include "ctf/cursor.hpp"
#include "ctf/time_span.hpp"

namespace furrow::analysis {
namespace {

/// In events.
constexpr uint32_t progress_interval = 1 << 18;

Audience audience_of(const std::vector<Observer*>& observers, bool Topics::*topic) {
    Audience audience;
    for (Observer* observer : observers) {
        if (observer->topics().*topic) audience.push_back(observer);
    }
    return audience;
}

std::optional<int64_t> find_whole_from(const ctf::Catalog& catalog) {
    std::optional<int64_t> time;
    for (const auto& stream : catalog.streams()) {
        if (stream->files.empty() || stream->files[0]->sequence_number == 0) continue;
        time = std::max(time.value_or(ctf::no_time), stream->files[0]->begin);
    }
    return time;
}

struct Parts {
    const Vocabulary& vocabulary;
    Processes& processes;
    CallTracker& calls;
    RangeTracker& ranges;
    LockTracker& locks;
    HeapTracker& heap;
    Audience listeners;
    Topics topics;
    /// The time of events that have none.
    int64_t begin;
    std::function<void()> note_progress;
};

/// Gives each event to the tracker that it is for.
class Dispatcher final : public ctf::EventSink, Parts {
public:
    explicit Dispatcher(Parts parts) : Parts(std::move(parts)) {}

    void take(const ctf::Event& event) override {
        if (++count_ % progress_interval == 0) [[unlikely]]
            note_progress();
        const Reading& reading = vocabulary[*event.layout];
        const int64_t time = event.time == ctf::no_time ? begin : event.time;
        const Thread& thread = processes.take(event, reading, time);
        const auto number = [&](size_t field) __attribute__((always_inline)) {
            return reading.fields[field].read(event);
        };
        for (Observer* observer : listeners) observer->event_met(thread, event, time);
        switch (reading.meaning) {
            case Meaning::function_entry:
                if (topics.calls) calls.enter(thread, number(0), number(1), time);
                break;
            case Meaning::function_exit:
                if (topics.calls) calls.leave(thread, number(0), number(1), time);
                break;
            case Meaning::allocation:
            case Meaning::reallocation:
                if (topics.heap) heap.allocate(thread, event, reading, time);
                break;
            case Meaning::release:
                if (topics.heap) heap.release(thread, number(0), time);
                break;
            case Meaning::lock_request:
            case Meaning::lock_result:
            case Meaning::lock_attempt:
            case Meaning::unlock:
                if (topics.locks) locks.take(thread, event, reading, time);
                break;
            case Meaning::pair_begin:
            case Meaning::range_push:
            case Meaning::range_start:
                if (topics.ranges) ranges.begin(thread, event, reading, time);
                break;
            case Meaning::counter:
                for (Observer* observer : listeners)
                    observer->counter_changed(thread, event, time,
                                              read_quantity(event.field(*reading.fields[0])));
                break;
            case Meaning::pair_end:
            case Meaning::range_pop:
            case Meaning::range_stop:
                if (!topics.ranges || ranges.end(thread, event, reading, time)) break;
                [[fallthrough]];
            case Meaning::other:
                for (Observer* observer : listeners) observer->instant(thread, event, time);
                break;
            default: break;
        }
    }

private:
    uint32_t count_ = 0;
};

}  // namespace

Walk::Walk(std::vector<std::filesystem::path> paths, WalkOptions options, ctf::NoticeHandler report)
    : options_(std::move(options)),
      report_(std::move(report)),
      symbolizer_(options_.search),
      catalog_(std::move(paths), [this](const ctf::Notice& notice) { take_notice(notice); }),
      vocabulary_(catalog_.event_classes(), options_.pairs),
      span_(ctf::find_time_span(catalog_).value_or(ctf::TimeRange{0, 0})) {
    losses_.whole_from = find_whole_from(catalog_);
}

void Walk::take_notice(const ctf::Notice& notice) {
    using Kind = ctf::Notice::Kind;
    const bool is_loss = notice.kind == Kind::discarded_events || notice.kind == Kind::lost_packets;
    if (is_loss && calls_) calls_->note_loss(notice.begin);
    if (is_looking_ahead_) return;
    report_(notice);
    losses_.is_damaged |= notice.kind == Kind::damage;
    if (!is_loss) return;
    losses_.tally.add(notice);
    if (notice.begin != ctf::no_time && notice.end != ctf::no_time) {
        const ctf::TimeRange old = losses_.span.value_or(ctf::TimeRange{notice.begin, notice.end});
        losses_.span = {std::min(old.begin, notice.begin), std::max(old.end, notice.end)};
    }
    for (Observer* observer : observers_) observer->events_lost(notice);
}

void Walk::run(const std::vector<Observer*>& observers) {
    Topics topics;
    for (bool Topics::*topic :
         {&Topics::calls, &Topics::ranges, &Topics::locks, &Topics::heap, &Topics::events})
        topics.*topic = !audience_of(observers, topic).empty();
    is_looking_ahead_ = options_.looks_ahead && topics.calls && vocabulary_.has(Meaning::function_entry);
    if (is_looking_ahead_) pass({}, {.calls = true}, false);
    losses_.tally = {};
    pass(observers, topics, std::exchange(is_looking_ahead_, false));
}

void Walk::pass(const std::vector<Observer*>& observers, Topics topics, bool has_looked_ahead) {
    observers_ = observers;
    const std::unique_ptr<Processes> earlier_processes = has_looked_ahead ? std::move(processes_) : nullptr;
    const std::unique_ptr<CallTracker> earlier_calls = has_looked_ahead ? std::move(calls_) : nullptr;
    Processes::Listener listener{[this](const Process& process) {
                                     for (Observer* observer : observers_)
                                         observer->process_described(process);
                                 },
                                 [this](const Thread& thread) {
                                     for (Observer* observer : observers_) observer->thread_described(thread);
                                 },
                                 [this](const Process& process) { calls_->finish(process); }};
    Processes& processes =
        *(processes_ = std::make_unique<Processes>(codes_, std::move(listener), earlier_processes.get()));
    CallTracker& calls = *(calls_ = std::make_unique<CallTracker>(audience_of(observers, &Topics::calls),
                                                                  codes_, symbolizer_, earlier_calls.get()));
    RangeTracker& ranges = *(ranges_ = std::make_unique<RangeTracker>(audience_of(observers, &Topics::ranges),
                                                                      vocabulary_.pairs()));
    LockTracker& locks = *(locks_ = std::make_unique<LockTracker>(audience_of(observers, &Topics::locks)));
    HeapTracker& heap =
        *(heap_ = std::make_unique<HeapTracker>(audience_of(observers, &Topics::heap), processes.threads()));
    const Audience listeners = audience_of(observers, &Topics::events);

    ctf::Cursor cursor(catalog_);
    Dispatcher dispatcher(
        {vocabulary_, processes, calls, ranges, locks, heap, listeners, topics, span_.begin, [&] {
             if (options_.note_progress) options_.note_progress(cursor.progress());
         }});
    cursor.drain(dispatcher);
    heap.finish();
    for (const Process& process : processes.processes()) calls.finish(process);
    ranges.finish();
    locks.finish();
}

const symbols::Frame& Walk::function_of(Code function) {
    const symbols::Frame*& frame = element(functions_, function);
    if (frame == nullptr) frame = &symbolizer_.function_at(codes_[function]);
    return *frame;
}

const symbols::Frames& Walk::frames_of(Code call) {
    if (call >= frames_.size()) frames_.resize(call + 1);
    if (frames_[call].empty() && call != no_code) frames_[call] = symbolizer_.frames_of_call(codes_[call]);
    return frames_[call];
}

symbols::Frames Walk::frames_of_stack(StackNumber stack) {
    symbols::Frames frames;
    for (const Code code : heap_->stack(stack)) {
        const symbols::Frames& inlined = frames_of(code);
        frames.insert(frames.end(), inlined.begin(), inlined.end());
    }
    return frames;
}

}  // namespace furrow::analysis
