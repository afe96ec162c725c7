#pragma once

#include "analysis/model/selection.hpp"
#include "analysis/trackers/call_tracker.hpp"
#include "analysis/trackers/heap_tracker.hpp"
#include "analysis/trackers/history_tracker.hpp"
#include "analysis/trackers/late_entries.hpp"
#include "analysis/trackers/lock_tracker.hpp"
#include "analysis/trackers/mapping_tracker.hpp"
#include "analysis/trackers/range_tracker.hpp"
#include "ctf/reader/summary.hpp"
#include "symbols/suppressions.hpp"

namespace furrow::analysis {

class EventRelay;

/// The most slow instances of one range that a report lists.
inline constexpr size_t max_slow_instances = 100'000;

struct PassOptions {
    symbols::SearchOptions search = {};
    std::vector<EventPair> pairs = {};
    Selection selection = {};
    /// The fields by whose values a report groups ranges and events: see Grouping.
    std::vector<std::string> groups = {};
    /// How many of each range's slowest instances a report keeps.
    size_t slow_instances = 10;
    /// The leaks that are known.
    std::vector<symbols::Suppression> suppressions = {};
    /// Called now and then with the bytes read, of Catalog::bytes().
    std::function<void(uint64_t)> note_progress = {};
};

struct Losses {
    ctf::Tally tally;
    /// From the earliest loss to the latest, among those that have times.
    std::optional<ctf::TimeRange> span;
    /// Parts of the trace could not be read.
    bool is_damaged = false;
    /// If the first packets of some streams are gone, as in a snapshot or a later chunk: the time from which
    /// all streams are whole.
    std::optional<int64_t> whole_from;
    /// Events are missing between two snapshots.
    bool has_gaps = false;
    /// The session was stopped and started again.
    bool has_paused = false;
    /// It was recorded with --min-duration.
    bool lacks_short_calls = false;
    /// Nanoseconds for which threads have waited so as to lose nothing.
    uint64_t collector_wait = 0;
};

/// Reads traces in the order of time, feeds the trackers, and reports what they find to observers. Its memory
/// depends on the open calls, the live blocks and the distinct stacks, not on the number of events.
class Pass {
public:
    /// Throws an Error if there is no trace, or if an option cannot be used. `report` gets each notice once a
    /// run, losses included.
    Pass(std::vector<std::filesystem::path> paths, PassOptions options, ctf::NoticeHandler report);
    Pass(const Pass&) = delete;

    const PassOptions& options() const { return options_; }
    const ctf::Catalog& catalog() const { return catalog_; }
    const Vocabulary& vocabulary() const { return vocabulary_; }
    /// The times of the first and the last event, or the part of that in the selection's window. It is known
    /// before the run, and is zero to zero without times.
    const ctf::TimeRange& span() const { return span_; }
    /// The selection's events, with those of the ranges that it names, in its window.
    ctf::Selection chosen_events() const;
    /// Whether snapshots overlap. A run gives each event once.
    bool has_repeats() const { return !coverage_->repeats().empty(); }
    /// Whether the window leaves out the trace's start, or its end.
    bool is_start_cut() const { return span_.begin > whole_span_.begin; }
    bool is_end_cut() const { return span_.end < whole_span_.end; }

    /// Reads the trace once before run(), if it has calls or if there is a `survey` to inform. run() then
    /// reports at their start the calls that began before the trace, and can name a library's constructors
    /// even if its load is recorded after them. A timeline needs both. Notices are reported by run() alone.
    void look_ahead(Observer* survey = nullptr);
    /// Passes on what an observer throws. Observers may be called on another thread than the caller's. If it
    /// `is_pipelined`, a further thread tracks calls, locks and blocks and reports them late. An observer's
    /// methods for those must then not share state with its methods for ranges and events, nor ask for names.
    /// Such a run is for sums, so it also limits the names of ranges: see RangeTracker::max_names.
    void run(const Observers& observers, bool is_pipelined = false);

    // During and after a run.
    const std::deque<Process>& processes() const { return processes_->processes(); }
    const std::deque<Thread>& threads() const { return processes_->threads(); }
    const std::string& range_name(uint32_t number) const { return ranges_->name(number); }
    const Lock& lock(uint32_t number) const { return locks_->lock(number); }
    const symbols::Location& location(LocationId id) const { return locations_[id]; }
    const StackTable& stacks() const { return *stacks_; }
    const Histories& histories() const { return histories_->histories(); }
    /// Of the names and ids in the selection that the trace does not have.
    std::vector<std::string> selection_warnings() const;
    const Losses& losses() const { return losses_; }
    const CallTracker& calls() const { return *calls_; }
    const RangeTracker& ranges() const { return *ranges_; }
    const HeapTracker& heap() const { return *heap_; }

    // Names and lines. The first answer for a location id is cached, so ask after the run if possible, when
    // all modules are known. The frames of any address, as things are mapped at the time, are
    // frames_of(thread.process->addresses.id_at(address)).
    const symbols::Frame& function_of(LocationId function);
    /// The frames of a return address; empty for no_location. The reference lasts as long as the pass.
    const symbols::Frames& frames_of(LocationId call);
    /// The function that a return address is in, by its symbol alone.
    const symbols::Frame& function_around(LocationId call);
    /// Whether frames_of() may have lines for it. That is quick to ask.
    bool has_lines(LocationId call);
    symbols::Frames frames_of_stack(StackNumber stack);
    /// "queue_mutex", or "mutex 0x7f001a2b" if it is not a global variable.
    std::string lock_name(uint32_t number);
    /// A sentence without its full stop, on the functions whose durations lack a tail call. Empty if none do.
    std::string describe_cut_calls();
    symbols::Symbolizer& symbolizer() { return symbolizer_; }

private:
    void inspect_start(const ctf::Stream& stream);
    void prepare_selection();
    void survey_late_entries();
    void take_notice(const ctf::Notice& notice);
    void read_trace(const Observers& observers, bool is_for_sums);

    PassOptions options_;
    ctf::NoticeHandler report_;
    Losses losses_;
    Observers observers_;
    bool is_looking_ahead_ = false;
    bool is_surveying_ = false;
    /// Whether `processes_` and `calls_` hold what look_ahead() has learnt about calls.
    bool has_looked_ahead_ = false;
    /// During a pass: see BatchQueue::drain().
    std::function<void()> drain_;
    /// Set while one thread decodes and another does all the rest.
    EventRelay* relay_ = nullptr;
    symbols::Symbolizer symbolizer_;
    LocationTable locations_;
    std::unique_ptr<StackTable> stacks_;
    std::unique_ptr<Processes> processes_;
    std::unique_ptr<CallTracker> calls_;
    std::unique_ptr<RangeTracker> ranges_;
    std::unique_ptr<LockTracker> locks_;
    std::unique_ptr<HeapTracker> heap_;
    std::unique_ptr<HistoryTracker> histories_;
    /// By location id.
    std::vector<const symbols::Frame*> functions_;
    std::vector<const symbols::Frame*> functions_around_;
    std::deque<symbols::Frames> frames_;
    /// After the members above, because it reports to them while it is made.
    ctf::Catalog catalog_;
    Vocabulary vocabulary_;
    ctf::TimeRange whole_span_;
    ctf::TimeRange span_ = whole_span_;
    /// For the Gate.
    ctf::Selection chosen_events_;
    std::vector<bool> chosen_by_end_;
    std::optional<Coverage> coverage_;
    /// Set if some have to be taken early.
    std::optional<LateEntries> late_entries_;
};

}  // namespace furrow::analysis
