#include "analysis/profiles/leaks.hpp"
#include "analysis/profiles/outside_heap.hpp"

namespace furrow::analysis {
namespace {

struct MemoryReport {
    struct Use {
        uint64_t allocations = 0;
        uint64_t allocated_bytes = 0;
        uint64_t peak_bytes = 0;
        int64_t peak_time = 0;
        /// What it held when the total of the whole trace peaked.
        uint64_t bytes_at_peak = 0;
        /// What processes that have not ended hold.
        Gauge live;
        /// What those that have ended never freed.
        uint64_t left_behind = 0;
    };
    using Group = StackGroup;
    struct Site {
        /// The user's own line; null for allocations without a stack.
        const symbols::Frame* frame = nullptr;
        uint64_t allocations = 0;
        uint64_t bytes = 0;
        uint64_t live_bytes = 0;
        /// A sample cannot tell them.
        std::optional<uint64_t> temporary_allocations = {};
    };

    /// What a call site holds at the end, and held when the window began.
    struct Growth {
        const symbols::Frame* frame = nullptr;
        /// The next function of the user's further out, in the stack that has grown most.
        const symbols::Frame* caller = nullptr;
        uint64_t start_bytes = 0;
        uint64_t end_bytes = 0;
        uint64_t start_blocks = 0;
        uint64_t end_blocks = 0;

        uint64_t bytes() const { return end_bytes - std::min(start_bytes, end_bytes); }
    };

    Use total;
    uint64_t start_bytes = 0;
    uint64_t frees = 0;
    uint64_t live_blocks = 0;
    std::optional<uint64_t> temporary_allocations;
    /// In bytes. If it is set, the figures of the heap are estimates.
    std::optional<uint64_t> sampling_interval;
    HeapTracker::Anomalies anomalies;
    /// The highest peak first. A block counts for the thread that allocated it.
    std::vector<std::pair<const Process*, Use>> processes;
    std::vector<std::pair<const Thread*, Use>> threads;
    Leaks leaks;
    /// Only the largest are listed, largest first.
    std::vector<Group> peak_holders;
    /// For rows that show only the start of a stack: all holders, with merge_alike().
    std::vector<Group> brief_peak_holders;
    /// Most allocations first.
    std::vector<Site> sites;
    /// Those that have grown, by most first.
    std::vector<Growth> growth;
    OutsideHeap outside;
};

Schema<MemoryReport::Use> memory_use_schema() {
    using Use = MemoryReport::Use;
    const auto changes = Schema<Gauge::Change>()
                             .add("step", Type::number, &Gauge::Change::step)
                             .add("max_bytes", Type::bytes, &Gauge::Change::highest)
                             .add("bytes", Type::bytes, &Gauge::Change::last);
    return Schema<Use>()
        .add("allocations", Type::count, &Use::allocations)
        .add("allocated_bytes", Type::bytes, &Use::allocated_bytes)
        .add("peak_bytes", Type::bytes, &Use::peak_bytes)
        .add("peak_time_ns", Type::time, &Use::peak_time)
        .add("bytes_at_peak", Type::bytes, &Use::bytes_at_peak)
        .add("live_bytes", Type::bytes, [](const Use& use) { return use.live.value() + use.left_behind; })
        .nest(
            "over_time", Type::whole_list, [](const Use& use) { return std::span(use.live.changes()); },
            changes)
        .add_for_layouts("heap", Type::series, [](const Use& use) { return use.live.highest_values(); });
}

Schema<MemoryReport::Group> group_schema() {
    using Group = MemoryReport::Group;
    const auto first = [](const symbols::Frames& frames) { return frames.empty() ? nullptr : frames[0]; };
    return Schema<Group>()
        .add("bytes", Type::bytes, &Group::bytes)
        .add("blocks", Type::count, &Group::blocks)
        .add("kept_by_runtime", Type::flag, &Group::is_runtime)
        .add("stack", Type::stack, &Group::stack)
        .add("library_frames", Type::stack, &Group::library_frames)
        .add_for_layouts("stack_count", Type::count, &Group::stack_count)
        .add_for_layouts("function", Type::frame, [=](const Group& group) { return first(group.stack); })
        .add_for_layouts("caller", Type::frame,
                         [=](const Group& group) { return first(symbols::callers_in(group.stack)); })
        .add_for_layouts("library_function", Type::frame, [](const Group& group) {
            return group.library_frames.empty() ? nullptr : group.library_frames.back();
        });
}

Schema<MemoryReport> memory_schema() {
    using Site = MemoryReport::Site;
    using ProcessUse = std::pair<const Process*, MemoryReport::Use>;
    using ThreadUse = std::pair<const Thread*, MemoryReport::Use>;
    const auto sites = Schema<Site>()
                           .add("function", Type::frame, &Site::frame)
                           .add("allocations", Type::count, &Site::allocations)
                           .add("bytes", Type::bytes, &Site::bytes)
                           .add("live_bytes", Type::bytes, &Site::live_bytes)
                           .add("temporary_allocations", Type::count, &Site::temporary_allocations)
                           .add_for_layouts("mean_bytes", Type::bytes,
                                            [](const Site& site) { return site.bytes / site.allocations; });
    using Growth = MemoryReport::Growth;
    const auto growth = Schema<Growth>()
                            .add("function", Type::frame, &Growth::frame)
                            .add("caller", Type::frame, &Growth::caller)
                            .add("bytes", Type::bytes, &Growth::bytes)
                            .add("start_bytes", Type::bytes, &Growth::start_bytes)
                            .add("end_bytes", Type::bytes, &Growth::end_bytes)
                            .add("start_blocks", Type::count, &Growth::start_blocks)
                            .add("end_blocks", Type::count, &Growth::end_blocks);
    const auto processes = Schema<ProcessUse>()
                               .add("process", Type::process, &ProcessUse::first)
                               .include(&ProcessUse::second, memory_use_schema());
    const auto threads = Schema<ThreadUse>()
                             .add("thread", Type::thread, &ThreadUse::first)
                             .add_for_layouts("process", Type::process,
                                              [](const ThreadUse& use) { return use.first->process; })
                             .include(&ThreadUse::second, memory_use_schema());
    const auto anomalies =
        Schema<HeapTracker::Anomalies>()
            .add("unknown_frees", Type::count, &HeapTracker::Anomalies::unknown_frees)
            .add("inherited_frees", Type::count, &HeapTracker::Anomalies::inherited_frees)
            .add("missed_frees", Type::count, &HeapTracker::Anomalies::missed_frees)
            .add("failed_allocations", Type::count, &HeapTracker::Anomalies::failed_allocations);
    return Schema<MemoryReport>()
        .include(&MemoryReport::total, memory_use_schema())
        .add("start_bytes", Type::bytes, &MemoryReport::start_bytes)
        .add("frees", Type::count, &MemoryReport::frees)
        .add("live_blocks", Type::count, &MemoryReport::live_blocks)
        .add("temporary_allocations", Type::count, &MemoryReport::temporary_allocations)
        .add("sampling_interval", Type::bytes, &MemoryReport::sampling_interval)
        .include(&MemoryReport::anomalies, anomalies)
        .include(&MemoryReport::outside, outside_heap_schema(group_schema()))
        .include(&MemoryReport::leaks, leaks_schema(group_schema()))
        .nest("peak_holders", Type::list, &MemoryReport::peak_holders, group_schema())
        .nest("brief_peak_holders", Type::list, &MemoryReport::brief_peak_holders, group_schema(),
              Visibility::layouts)
        .nest("sites", Type::list, &MemoryReport::sites, sites)
        .nest("growth", Type::list, &MemoryReport::growth, growth)
        .nest("processes", Type::list, &MemoryReport::processes, processes)
        .nest("threads", Type::list, &MemoryReport::threads, threads);
}

using Group = MemoryReport::Group;

constexpr size_t max_peak_holders = 100;

class MemoryProfile final : public Profile {
public:
    explicit MemoryProfile(Pass& pass) : pass_(pass), steps_(pass.span()) {}

    Topics topics() const override { return {.heap = true}; }
    void process_described(const Process& process) override { element(processes_, process.number); }
    void thread_described(const Thread& thread) override { element(threads_, thread.number); }

    void process_ended(const Process& process, int64_t time) override {
        outside_.note_end(process, time);
        if (process.has_ended) {
            for (auto parent = parents_.extract(&process); parent; parent = parents_.extract(&process))
                ended_.emplace_back(parent.mapped(), time);
            ended_.emplace_back(&process, time);
            return;
        }
        std::erase_if(parents_, [&](const auto& entry) { return entry.second == &process; });
        std::erase_if(ended_, [&](const auto& entry) { return entry.first == &process; });
        if (processes_[process.number].is_withdrawn) move_blocks(process, false, time);
    }

    void block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t) override {
        if (!ended_.empty()) [[unlikely]]
            withdraw_others(*thread.process);
        const uint32_t step = steps_.step_of(time);
        Site& site = element(sites_, block.stack);
        site.allocations += block.count;
        site.allocated_bytes += block.size;
        for (Owner* owner : owners_of(block, *thread.process)) {
            if (owner->use.allocations + owner->use.peak_bytes == 0) owner->use.peak_time = time;
            owner->use.allocations += block.count;
            owner->use.allocated_bytes += block.size;
        }
        if (processes_[thread.process->number].is_withdrawn) [[unlikely]]
            return leave_behind(block, *thread.process, 1);
        hold(block, *thread.process, time, step);
    }

    void block_was_live(const Thread& thread, const Block& block, int64_t time, uint64_t) override {
        element(sites_, block.stack).at_start += {block.size, block.count};
        result_.start_bytes += block.size;
        start_blocks_ += block.count;
        hold(block, *thread.process, time, 0);
    }

    void block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t) override {
        if (!ended_.empty()) [[unlikely]]
            withdraw_others(*thread.process);
        frees_ += block.count;
        sites_[block.stack].temporary_allocations +=
            block.is_temporary && block.time >= pass_.span().begin ? 1 : 0;
        if (processes_[thread.process->number].is_withdrawn) [[unlikely]]
            return leave_behind(block, *thread.process, -1);
        let_go(block, *thread.process, steps_.step_of(time));
    }

    void mapping_changed(const Process& /*process*/, StackNumber stack, int64_t bytes,
                         int64_t time) override {
        outside_.change_mapping(stack, bytes, time);
    }
    void resident_memory_sampled(const Process& process, uint64_t bytes, uint64_t peak_bytes,
                                 int64_t time) override {
        outside_.take_sample(process, bytes, peak_bytes, time);
    }

    std::optional<Table> finish() override {
        // The frees of the blocks that a selection leaves out would pass for anomalies.
        const HeapTracker::Anomalies anomalies =
            pass_.options().selection.is_narrow() ? HeapTracker::Anomalies() : pass_.heap().anomalies();
        result_.outside = outside_.finish();
        if (total_.use.allocations + start_blocks_ + anomalies.unknown_frees + anomalies.inherited_frees +
                anomalies.failed_allocations + result_.outside.mapped.peak_bytes +
                result_.outside.resident.peak_bytes ==
            0)
            return std::nullopt;
        result_.total = total_.use;
        result_.total.bytes_at_peak = total_.use.peak_bytes;
        result_.frees = frees_;
        result_.live_blocks = start_blocks_ + total_.use.allocations - frees_;
        result_.anomalies = anomalies;
        result_.processes = list(processes_, pass_.processes());
        result_.threads = list(threads_, pass_.threads());
        uint64_t temporary_allocations = 0;
        for (Site& site : sites_) {
            remember_peak(site);
            site.live += site.left_behind;
            temporary_allocations += site.temporary_allocations;
        }
        if (const uint64_t interval = pass_.heap().sampling_interval(); interval != 0) {
            result_.sampling_interval = interval;
        } else {
            result_.temporary_allocations = temporary_allocations;
        }
        result_.leaks = find_leaks(pass_);
        result_.peak_holders = list_peak_holders();
        result_.brief_peak_holders = merge_alike(result_.peak_holders, shown_of_peak_holder);
        result_.peak_holders.resize(std::min(result_.peak_holders.size(), max_peak_holders));
        result_.sites = list_sites();
        result_.growth = list_growth();
        return memory_schema().table(result_);
    }

private:
    struct Site {
        uint64_t allocations = 0;
        uint64_t allocated_bytes = 0;
        uint64_t temporary_allocations = 0;
        /// Until finish(), only what processes that have not ended hold.
        Amount live;
        Amount left_behind;
        Amount at_peak;
        Amount at_start;
        uint64_t peaks_seen = 0;
    };
    struct Owner {
        MemoryReport::Use use;
        uint64_t peaks_seen = 0;
        /// Of a process: its blocks count as left behind.
        bool is_withdrawn = false;
    };

    // Copying all sites at each new peak would be slow. Instead, a site or owner saves its value just before
    // its first change after a peak.
    void remember_peak(Site& site) const {
        if (std::exchange(site.peaks_seen, peaks_) != peaks_) site.at_peak = site.live;
    }
    void remember_peak(Owner& owner) const {
        if (std::exchange(owner.peaks_seen, peaks_) != peaks_)
            owner.use.bytes_at_peak = owner.use.live.value();
    }

    /// Returns whether that makes a new peak of its own.
    [[gnu::always_inline]] bool grow(Owner& owner, uint64_t size, int64_t time, uint32_t step) {
        remember_peak(owner);
        MemoryReport::Use& use = owner.use;
        use.live.set(step, use.live.value() + size);
        if (use.live.value() <= use.peak_bytes) return false;
        use.peak_bytes = use.live.value();
        use.peak_time = time;
        return true;
    }

    [[gnu::always_inline]] std::array<Owner*, 3> owners_of(const Block& block, const Process& process) {
        return {&threads_[block.thread], &processes_[process.number], &total_};
    }

    [[gnu::always_inline]] void hold(const Block& block, const Process& process, int64_t time,
                                     uint32_t step) {
        Site& site = sites_[block.stack];
        remember_peak(site);
        site.live += {block.size, block.count};
        grow(threads_[block.thread], block.size, time, step);
        grow(processes_[process.number], block.size, time, step);
        if (grow(total_, block.size, time, step)) ++peaks_;
    }

    [[gnu::always_inline]] void let_go(const Block& block, const Process& process, uint32_t step) {
        Site& site = sites_[block.stack];
        remember_peak(site);
        site.live -= {block.size, block.count};
        for (Owner* owner : owners_of(block, process)) {
            remember_peak(*owner);
            owner->use.live.set(step, owner->use.live.value() - block.size);
        }
    }

    /// A `count` of -1 takes the block back.
    void leave_behind(const Block& block, const Process& process, int64_t count) {
        const uint64_t bytes = block.size * static_cast<uint64_t>(count);
        sites_[block.stack].left_behind += {bytes, block.count * static_cast<uint64_t>(count)};
        for (Owner* owner : owners_of(block, process)) owner->use.left_behind += bytes;
    }

    void move_blocks(const Process& process, bool is_withdrawn, int64_t time) {
        processes_[process.number].is_withdrawn = is_withdrawn;
        const uint32_t step = steps_.step_of(time);
        pass_.heap().for_each_live_block(process.number, [&](const Block& block) {
            leave_behind(block, process, is_withdrawn ? 1 : -1);
            is_withdrawn ? let_go(block, process, step) : hold(block, process, time, step);
        });
    }

    /// A forked child that goes on with copies of its blocks, as a daemon does. Null if there is none.
    const Process* heir_of(const Process& parent, int64_t time) const {
        constexpr size_t most_candidates = 64;
        const std::deque<Process>& all = pass_.processes();
        for (size_t number = all.size(); number-- > all.size() - std::min(all.size(), most_candidates);) {
            if (all[number].forked_from == &parent && !all[number].has_ended && all[number].begin <= time)
                return &all[number];
        }
        return nullptr;
    }

    /// The blocks of a process that has ended stay leaks, but take no memory. They go only once another
    /// process has an event, which spares the last process, and most failures of exec(), a look at every
    /// block.
    void withdraw_others(const Process& active) {
        std::erase_if(ended_, [&](const auto& entry) {
            const auto [process, time] = entry;
            if (process == &active) return false;
            const Process* heir = heir_of(*process, time);
            if (heir != nullptr) {
                parents_.emplace(heir, process);
            } else {
                move_blocks(*process, true, time);
            }
            return true;
        });
    }

    template <typename Who>
    std::vector<std::pair<const Who*, MemoryReport::Use>> list(std::vector<Owner>& owners,
                                                               const std::deque<Who>& all) const {
        std::vector<std::pair<const Who*, MemoryReport::Use>> rows;
        for (size_t number = 0; number < owners.size(); ++number) {
            remember_peak(owners[number]);
            if (owners[number].use.allocations + owners[number].use.peak_bytes > 0)
                rows.emplace_back(&all[number], std::move(owners[number].use));
        }
        sort_descending(rows, [](const auto& row) { return row.second.peak_bytes; });
        return rows;
    }

    std::vector<Group> list_peak_holders() {
        StackGroups sums;
        for (StackNumber stack = 0; stack < sites_.size(); ++stack) {
            if (const Amount held = sites_[stack].at_peak; held.blocks > 0)
                sums.add(pass_.frames_of_stack(stack), held.bytes, held.blocks);
        }
        std::vector<Group> groups = std::move(sums).take();
        sort_descending(groups, [](const Group& group) { return group.bytes; });
        return groups;
    }

    std::vector<MemoryReport::Site> list_sites() {
        std::map<const symbols::Frame*, size_t> numbers;
        std::vector<MemoryReport::Site> rows;
        for (StackNumber stack = 0; stack < sites_.size(); ++stack) {
            const Site& site = sites_[stack];
            if (site.allocations == 0) continue;
            const symbols::Frame* const frame = symbols::own_frame(pass_.frames_of_stack(stack));
            MemoryReport::Site& row = row_for(numbers, rows, frame);
            row = {frame, row.allocations + site.allocations, row.bytes + site.allocated_bytes,
                   row.live_bytes + site.live.bytes, row.temporary_allocations};
            if (!result_.sampling_interval)
                row.temporary_allocations =
                    row.temporary_allocations.value_or(0) + site.temporary_allocations;
        }
        sort_descending(rows,
                        [](const MemoryReport::Site& row) { return std::pair(row.allocations, row.bytes); });
        return rows;
    }

    std::vector<MemoryReport::Growth> list_growth() {
        std::map<const symbols::Frame*, size_t> numbers;
        std::vector<MemoryReport::Growth> rows;
        std::vector<uint64_t> largest;
        for (StackNumber stack = 0; stack < sites_.size(); ++stack) {
            const Amount start = sites_[stack].at_start, end = sites_[stack].live;
            if (start.blocks + end.blocks == 0) continue;
            const symbols::Frames frames = pass_.frames_of_stack(stack);
            const symbols::Frame* const frame = symbols::own_frame(frames);
            MemoryReport::Growth& row = row_for(numbers, rows, frame);
            row = {frame,
                   row.caller,
                   row.start_bytes + start.bytes,
                   row.end_bytes + end.bytes,
                   row.start_blocks + start.blocks,
                   row.end_blocks + end.blocks};
            uint64_t& most = element(largest, numbers[frame]);
            if (end.bytes <= start.bytes + most) continue;
            most = end.bytes - start.bytes;
            const symbols::Frames callers = symbols::callers_in(
                {frames.begin() + static_cast<ptrdiff_t>(symbols::own_place(frames)), frames.end()});
            row.caller = callers.empty() ? nullptr : callers[0];
        }
        std::erase_if(rows, [](const MemoryReport::Growth& row) { return row.bytes() == 0; });
        sort_descending(rows, [](const MemoryReport::Growth& row) { return row.bytes(); });
        return rows;
    }

    Pass& pass_;
    TimeSteps steps_;
    Owner total_;
    std::vector<Owner> processes_;
    std::vector<Owner> threads_;
    /// By stack.
    std::vector<Site> sites_;
    /// How often the total has reached a new height.
    uint64_t peaks_ = 0;
    uint64_t frees_ = 0;
    uint64_t start_blocks_ = 0;
    /// With the times of their ends, until they are withdrawn.
    std::vector<std::pair<const Process*, int64_t>> ended_;
    /// Those that have ended but still count, by heir.
    std::multimap<const Process*, const Process*> parents_;
    OutsideHeapProfile outside_{pass_};
    MemoryReport result_;
};

}  // namespace

std::unique_ptr<Profile> memory_profile(Pass& pass) { return std::make_unique<MemoryProfile>(pass); }

}  // namespace furrow::analysis
