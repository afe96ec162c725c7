#include "analysis/trackers/pass.hpp"

#include <fmt/core.h>

#include "analysis/trackers/dispatcher.hpp"
#include "analysis/trackers/event_relay.hpp"
#include "ctf/reader/parallel_reader.hpp"
#include "ctf/reader/stream_scanner.hpp"
#include "ctf/reader/time_span.hpp"
#include "filter/wildcard.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::analysis {
namespace {

Observers observers_of(Observers observers, bool Topics::*topic) {
    std::erase_if(observers, [&](const Observer* observer) { return !(observer->topics().*topic); });
    return observers;
}

/// A pattern may name a range in place of its two events.
ctf::Selection with_events_of_pairs(ctf::Selection selection, const std::vector<EventPair>& pairs) {
    for (std::vector<std::string>* patterns : {&selection.patterns, &selection.exclusions}) {
        for (const std::string& pattern : std::exchange(*patterns, {})) {
            const size_t count = patterns->size();
            for (const EventPair& pair : pairs) {
                if (filter::matches_wildcard(pattern, pair.name))
                    patterns->insert(patterns->end(), {pair.begin, pair.end});
            }
            if (patterns->size() == count || pattern.find('*') != std::string::npos)
                patterns->push_back(pattern);
        }
    }
    return selection;
}

}  // namespace

Pass::Pass(std::vector<std::filesystem::path> paths, PassOptions options, ctf::NoticeHandler report)
    : options_(std::move(options)),
      report_(std::move(report)),
      symbolizer_(options_.search),
      catalog_(std::move(paths), [this](const ctf::Notice& notice) { take_notice(notice); }),
      vocabulary_(catalog_.event_classes(), options_.pairs),
      whole_span_(ctf::find_time_span(catalog_).value_or(ctf::TimeRange{0, 0})) {
    symbolizer_.use_answers(catalog_.stored_symbols());
    for (const auto& stream : catalog_.streams()) inspect_start(*stream);
    is_surveying_ = true;
    losses_.has_gaps = coverage_.emplace(catalog_).has_gaps_between_snapshots();
    options_.selection.threads.survey(catalog_);
    is_surveying_ = false;
    if (options_.selection.find_window) {
        const ctf::TimeRange window = options_.selection.find_window(catalog_);
        span_.begin = std::max(window.begin, whole_span_.begin);
        span_.end = std::min(window.end, whole_span_.end);
    }
    survey_late_entries();
    if (options_.selection.is_narrow()) prepare_selection();
}

void Pass::survey_late_entries() {
    const auto is_late = [&](const ctf::EventLayout* layout) { return vocabulary_[*layout].is_late_entry(); };
    if (std::ranges::none_of(catalog_.event_classes(), is_late)) return;
    is_surveying_ = true;
    if (late_entries_.emplace(catalog_, vocabulary_, *coverage_, span_.end).empty()) late_entries_.reset();
    is_surveying_ = false;
}

void Pass::prepare_selection() {
    chosen_events_ = with_events_of_pairs(options_.selection.events, vocabulary_.pairs());
    EndSurvey survey(chosen_events_, chosen_by_end_);
    if (!survey.is_needed(catalog_.event_classes(), vocabulary_)) return;
    is_looking_ahead_ = true;
    read_trace({&survey}, false);
    is_looking_ahead_ = false;
}

ctf::Selection Pass::chosen_events() const {
    ctf::Selection events = chosen_events_;
    if (options_.selection.find_window) events.range = options_.selection.find_window(catalog_);
    return events;
}

std::vector<std::string> Pass::selection_warnings() const {
    std::vector<std::string> warnings =
        ctf::Selector(chosen_events_).find_misspellings(catalog_.event_classes());
    for (std::string& line : options_.selection.threads.find_misses(threads()))
        warnings.push_back(std::move(line));
    return warnings;
}

void Pass::inspect_start(const ctf::Stream& stream) {
    if (stream.files.empty()) return;
    const ctf::StreamFile& file = *stream.files[0];
    const auto note_start = [&](int64_t time) {
        losses_.whole_from = std::max(losses_.whole_from.value_or(time), time);
    };
    if (file.sequence_number != 0) note_start(file.begin);
    if (!file.trace->layout->type.environment_text("furrow_version")) return;
    ctf::StreamScanner scanner(stream, {}, false);
    std::vector<ctf::Notice> notices;
    scanner.next(notices);
    const std::optional<ctf::Packet> second = scanner.next(notices);
    if (std::ranges::any_of(notices, &ctf::Notice::is_overwriting)) note_start(second->header.begin);
}

void Pass::take_notice(const ctf::Notice& notice) {
    if (is_surveying_) return;
    if (relay_ != nullptr) relay_->drain();
    const bool is_gap =
        notice.is_loss() && !notice.is_overwriting && (notice.count > 0 || !losses_.whole_from);
    if (is_gap && drain_) drain_();
    if (is_gap && calls_) calls_->note_loss(notice.begin);
    if (is_looking_ahead_) return;
    report_(notice);
    losses_.is_damaged |= notice.kind == ctf::Notice::Kind::damage;
    if (!notice.is_loss()) return;
    losses_.tally.add(notice);
    if (is_gap && notice.begin != ctf::no_time && notice.end != ctf::no_time) {
        const ctf::TimeRange old = losses_.span.value_or(ctf::TimeRange{notice.begin, notice.end});
        losses_.span = {std::min(old.begin, notice.begin), std::max(old.end, notice.end)};
    }
    for (Observer* observer : observers_) observer->events_lost(notice);
}

void Pass::look_ahead(Observer* survey) {
    if (!vocabulary_.has(Role::function_entry) && survey == nullptr) return;
    is_looking_ahead_ = true;
    read_trace(survey != nullptr ? Observers{survey} : Observers(), survey == nullptr);
    is_looking_ahead_ = false;
    has_looked_ahead_ = true;
}

void Pass::run(const Observers& observers, bool is_pipelined) {
    losses_.tally = {};
    read_trace(observers, is_pipelined);
    has_looked_ahead_ = false;
}

void Pass::read_trace(const Observers& own_observers, bool is_for_sums) {
    std::optional<Gate> gate;
    if (options_.selection.is_narrow() && !is_looking_ahead_)
        gate.emplace(Gate::Settings{options_.selection, chosen_events_, span_, chosen_by_end_},
                     own_observers);
    const bool is_pipelined = is_for_sums && !gate;
    const Observers& observers = observers_ = gate ? Observers{&*gate} : own_observers;
    drain_ = {};
    const std::unique_ptr<Processes> earlier_processes = has_looked_ahead_ ? std::move(processes_) : nullptr;
    const std::unique_ptr<CallTracker> earlier_calls = has_looked_ahead_ ? std::move(calls_) : nullptr;
    MappingTracker mappings(observers_of(observers, &Topics::heap));
    Processes::Listener listener{
        .process_described =
            [this](const Process& process) {
                for (Observer* observer : observers_) observer->process_described(process);
            },
        .thread_described =
            [this](const Thread& thread) {
                for (Observer* observer : observers_) observer->thread_described(thread);
            },
        .process_replaced = [this](const Process& process) { calls_->finish(process); },
        .process_ended =
            [&](const Process& process, int64_t time) {
                mappings.note_end(process, time);
                locks_->note_end(process, time);
                for (Observer* observer : observers_) observer->process_ended(process, time);
            },
        .thread_ended =
            [this](const Thread& thread, int64_t time) {
                calls_->finish(thread, time);
                locks_->finish(thread, time);
            },
        .about_to_change = [this] { drain_(); }};
    const auto wanting = [&](bool Topics::*topic) { return observers_of(observers, topic); };
    stacks_ = std::make_unique<StackTable>();
    processes_ = std::make_unique<Processes>(locations_, std::move(listener), earlier_processes.get(),
                                             catalog_.hosts().size() > 1, vocabulary_.has(Role::thread_name));
    calls_ =
        std::make_unique<CallTracker>(wanting(&Topics::calls), locations_, symbolizer_, earlier_calls.get());
    ranges_ = std::make_unique<RangeTracker>(wanting(&Topics::ranges), vocabulary_.pairs(),
                                             coverage_->has_gaps() ? &*coverage_ : nullptr, is_for_sums);
    locks_ = std::make_unique<LockTracker>(wanting(&Topics::locks));
    heap_ = std::make_unique<HeapTracker>(wanting(&Topics::heap), threads(), *stacks_);
    histories_ = std::make_unique<HistoryTracker>(locations_, *stacks_, *coverage_, [this] { drain_(); });

    ctf::Cursor cursor(catalog_, {.range = {INT64_MIN, is_end_cut() ? span_.end : INT64_MAX}});
    // Relaxed: it is only shown.
    std::atomic<uint64_t> progress{0};
    const auto note_progress = [&] {
        if (options_.note_progress)
            options_.note_progress(relay_ != nullptr ? progress.load(std::memory_order_relaxed)
                                                     : cursor.progress());
    };
    std::optional<LateEntries::Replay> replay;
    if (late_entries_) replay.emplace(*late_entries_);
    Dispatcher dispatcher(
        {.vocabulary = vocabulary_,
         .processes = *processes_,
         .symbolizer = symbolizer_,
         .calls = is_looking_ahead_ || !wanting(&Topics::calls).empty() ? calls_.get() : nullptr,
         .ranges = wanting(&Topics::ranges).empty() ? nullptr : ranges_.get(),
         .locks = wanting(&Topics::locks).empty() ? nullptr : locks_.get(),
         .heap = wanting(&Topics::heap).empty() ? nullptr : heap_.get(),
         .histories = wanting(&Topics::histories).empty() ? nullptr : histories_.get(),
         .mappings = mappings,
         .gate = gate ? &*gate : nullptr,
         .any_heap = *heap_,
         .heap_observers = wanting(&Topics::heap),
         .listeners = wanting(&Topics::events),
         .coverage = *coverage_,
         .begin = whole_span_.begin,
         .is_pipelined = is_pipelined,
         .note_progress = note_progress,
         .replay = replay ? &*replay : nullptr});
    drain_ = [&] { dispatcher.drain(); };
    // The gate stores events, for which the relay's copies lack some members.
    if (!gate && ctf::reader_thread_count() > (dispatcher.keeps_thread_busy() ? 2 : 1)) {
        // The sum over all streams is too slow for each packet of a trace that has many.
        const auto update_progress = [&, packets = size_t{0}]() mutable {
            if (++packets % (catalog_.streams().size() / 16 + 1) == 0)
                progress.store(cursor.progress(), std::memory_order_relaxed);
        };
        // Cleared last, when the relay's thread has ended.
        const std::unique_ptr<Pass, void (*)(Pass*)> clearing(this,
                                                              [](Pass* pass) { pass->relay_ = nullptr; });
        EventRelay relay(dispatcher, catalog_.streams().size(), update_progress);
        relay_ = &relay;
        cursor.drain(relay);
        relay.drain();
    } else {
        cursor.drain(dispatcher);
    }
    if (replay && is_end_cut()) dispatcher.catch_up(span_.end + 1);
    std::exchange(drain_, {})();
    losses_.lacks_short_calls = dispatcher.has_met_late_entry();
    losses_.has_paused = dispatcher.has_paused();
    losses_.collector_wait = dispatcher.collector_wait();
    if (gate && span_.begin <= span_.end) gate->advance(span_.begin, *heap_, threads());
    // Only a trace that tells of the ends of processes shows that the others go on.
    if (gate && is_end_cut() && vocabulary_.has(Role::process_end)) gate->extend_to_end();
    for (const Process& process : processes()) calls_->finish(process);
    // Only a snapshot or a later chunk repeats a state dump without its start.
    if (processes_->starts_with_repeats() && !losses_.whole_from) losses_.whole_from = whole_span_.begin;
    histories_->finish({losses_.whole_from.value_or(whole_span_.begin), span_.end});
    ranges_->finish();
    locks_->finish();
}

const symbols::Frame& Pass::function_of(LocationId function) {
    const symbols::Frame*& frame = element(functions_, function);
    if (frame == nullptr) frame = &symbolizer_.function_at(locations_[function]);
    return *frame;
}

const symbols::Frame& Pass::function_around(LocationId call) {
    const symbols::Frame*& frame = element(functions_around_, call);
    if (frame == nullptr) frame = &symbolizer_.function_around(locations_[call]);
    return *frame;
}

bool Pass::has_lines(LocationId call) { return symbolizer_.has_lines(locations_[call]); }

const symbols::Frames& Pass::frames_of(LocationId call) {
    if (call >= frames_.size()) frames_.resize(call + 1);
    if (frames_[call].empty() && call != no_location)
        frames_[call] = symbolizer_.frames_of_call(locations_[call]);
    return frames_[call];
}

std::string Pass::describe_cut_calls() {
    constexpr size_t most_names = 5;
    std::set<std::string> names;
    for (const LocationId function : calls_->cut_functions())
        names.insert(text::printable(function_of(function).name()));
    if (names.empty()) return {};
    std::string list;
    size_t count = 0;
    for (auto name = names.begin(); name != names.end() && count < most_names; ++name)
        list += (count++ == 0 ? "" : ", ") + *name;
    if (names.size() > count) list += " and " + text::count_of(names.size() - count, "other function");
    return "calls of " + list +
           " can end at a tail jump that was not followed, so their times leave out the function that they "
           "jump to";
}

std::string Pass::lock_name(uint32_t number) {
    const symbols::Location& location = lock(number).location;
    std::string variable = symbolizer_.variable_at(location);
    return variable.empty() ? fmt::format("{} {:#x}", name_of(lock(number).kind), location.address)
                            : variable;
}

symbols::Frames Pass::frames_of_stack(StackNumber stack) {
    symbols::Frames frames;
    for (const LocationId id : stacks()[stack]) {
        const symbols::Frames& inlined = frames_of(id);
        frames.insert(frames.end(), inlined.begin(), inlined.end());
    }
    // A stripped program's _start() would pass for the user's code.
    if (frames.size() > 1 && frames.back()->function.empty() &&
        frames.end()[-2]->function == "__libc_start_main")
        frames.pop_back();
    return frames;
}

}  // namespace furrow::analysis
