#include "analysis/profiles/profile.hpp"
#include "symbols/names.hpp"

namespace furrow::analysis {
namespace {

using Group = MemoryReport::Group;
using symbols::Author;

constexpr size_t max_peak_holders = 100;

/// What glibc allocates for itself and keeps: streams' buffers, finished threads' storage, the loader's
/// tables, the locale and the time zone.
bool is_kept_by_runtime(const symbols::Frame* frame) {
    constexpr std::string_view keepers[] = {"_IO_file_doallocate",
                                            "_IO_wfile_doallocate",
                                            "_dl_allocate_tls",
                                            "__tls_get_addr",
                                            "_dl_find_object_update",
                                            "_dl_resize_dtv",
                                            "setlocale",
                                            "tzset",
                                            "localtime",
                                            "localtime_r",
                                            "__tz_convert",
                                            "__new_exitfn"};
    // LTTng's headers make a program open the tracer's library, from 2.13 on and before.
    if (frame->function.starts_with("lttng_ust__tracepoints__") ||
        frame->function.starts_with("__tracepoints__"))
        return true;
    return frame->author == Author::runtime &&
           std::ranges::find(keepers, frame->function) != std::end(keepers);
}

/// A stack of the runtime's alone may be a short one, as the `ip` context gives, of the user's `new`. With
/// one of these in it, it is not.
bool is_loader_or_tracer(const symbols::Frame* frame) {
    const std::string_view name = symbols::base_name(frame->binary);
    return name.starts_with("ld-") || name.starts_with("liblttng-ust") || name.starts_with("libfurrow");
}

class MemoryProfile final : public Profile {
public:
    explicit MemoryProfile(Pass& pass) : pass_(pass), steps_(pass.span()) {}

    Topics topics() const override { return {.heap = true}; }
    void process_described(const Process& process) override { element(processes_, process.number); }
    void thread_described(const Thread& thread) override { element(threads_, thread.number); }

    void block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t) override {
        const uint32_t step = steps_.step_of(time);
        Site& site = element(sites_, block.stack);
        remember_peak(site);
        ++site.allocations;
        site.allocated_bytes += block.size;
        site.live = {site.live.bytes + block.size, site.live.blocks + 1};
        grow(threads_[thread.number], block.size, time, step);
        grow(processes_[thread.process->number], block.size, time, step);
        if (grow(total_, block.size, time, step)) ++peaks_;
    }

    void block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t) override {
        const uint32_t step = steps_.step_of(time);
        Site& site = sites_[block.stack];
        remember_peak(site);
        site.live = {site.live.bytes - block.size, site.live.blocks - 1};
        for (Owner* owner : {&threads_[block.thread], &processes_[thread.process->number], &total_}) {
            remember_peak(*owner);
            owner->use.live.set(step, owner->use.live.value() - block.size);
        }
        ++frees_;
    }

    void add_to(Report& report) override {
        const HeapTracker::Anomalies& anomalies = pass_.heap().anomalies();
        if (total_.use.allocations + anomalies.unknown_frees + anomalies.inherited_frees +
                anomalies.failed_allocations ==
            0)
            return;
        MemoryReport& memory = report.memory.emplace();
        memory.total = total_.use;
        memory.total.bytes_at_peak = total_.use.peak_bytes;
        memory.frees = frees_;
        memory.live_blocks = total_.use.allocations - frees_;
        memory.anomalies = anomalies;
        memory.processes = list(processes_, pass_.processes());
        memory.threads = list(threads_, pass_.threads());
        for (Site& site : sites_) remember_peak(site);
        memory.leaks = list_leaks();
        memory.peak_holders = list_peak_holders();
        memory.sites = list_sites();
    }

private:
    struct Amount {
        uint64_t bytes = 0;
        uint64_t blocks = 0;
    };
    struct Site {
        uint64_t allocations = 0;
        uint64_t allocated_bytes = 0;
        Amount live;
        Amount at_peak;
        uint64_t peaks_seen = 0;
    };
    struct Owner {
        MemoryReport::Use use;
        uint64_t peaks_seen = 0;
    };
    using GroupNumbers = std::map<symbols::Frames, size_t>;

    // A new peak copies nothing. Whatever is about to change for the first time since notes what it held
    // then.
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
        if (use.allocations++ == 0) use.peak_time = time;
        use.allocated_bytes += size;
        use.live.set(step, use.live.value() + size);
        if (use.live.value() <= use.peak_bytes) return false;
        use.peak_bytes = use.live.value();
        use.peak_time = time;
        return true;
    }

    template <typename Who>
    std::vector<std::pair<const Who*, MemoryReport::Use>> list(std::vector<Owner>& owners,
                                                               const std::deque<Who>& all) const {
        std::vector<std::pair<const Who*, MemoryReport::Use>> rows;
        for (size_t number = 0; number < owners.size(); ++number) {
            remember_peak(owners[number]);
            if (owners[number].use.allocations > 0)
                rows.emplace_back(&all[number], std::move(owners[number].use));
        }
        sort_descending(rows, [](const auto& row) { return row.second.peak_bytes; });
        return rows;
    }

    /// Stacks that differ only in their addresses make one group.
    Group& add_to_group(GroupNumbers& numbers, std::vector<Group>& groups, StackNumber stack, Amount amount) {
        const symbols::Frames frames = pass_.frames_of_stack(stack);
        Group& group = row_for(numbers, groups, frames);
        if (group.blocks == 0 && !frames.empty()) {
            const auto own = frames.begin() + static_cast<ptrdiff_t>(symbols::own_place(frames));
            group.library_frames.assign(frames.begin(), own);
            group.stack.assign(own, frames.end());
            group.is_runtime =
                ((*own)->author == Author::runtime && std::ranges::any_of(frames, is_loader_or_tracer)) ||
                std::any_of(frames.begin(), own + 1, is_kept_by_runtime);
        }
        group.bytes += amount.bytes;
        group.blocks += amount.blocks;
        return group;
    }

    std::vector<Group> list_leaks() {
        std::vector<std::vector<const Process*>> owners(sites_.size());
        // The blocks of a process come together.
        pass_.heap().for_each_live_block([&](const Block& block) {
            const Process* const process = pass_.threads()[block.thread].process;
            std::vector<const Process*>& list = owners[block.stack];
            if (list.empty() || list.back() != process) list.push_back(process);
        });
        GroupNumbers numbers;
        std::vector<Group> groups;
        for (StackNumber stack = 0; stack < sites_.size(); ++stack) {
            if (sites_[stack].live.blocks == 0) continue;
            auto& processes = add_to_group(numbers, groups, stack, sites_[stack].live).processes;
            processes.insert(processes.end(), owners[stack].begin(), owners[stack].end());
        }
        for (Group& group : groups) {
            std::ranges::sort(group.processes, {}, &Process::number);
            group.processes.erase(std::unique(group.processes.begin(), group.processes.end()),
                                  group.processes.end());
        }
        sort_descending(groups, [](const Group& group) { return std::pair(!group.is_runtime, group.bytes); });
        return groups;
    }

    std::vector<Group> list_peak_holders() {
        GroupNumbers numbers;
        std::vector<Group> groups;
        for (StackNumber stack = 0; stack < sites_.size(); ++stack) {
            if (sites_[stack].at_peak.blocks > 0) add_to_group(numbers, groups, stack, sites_[stack].at_peak);
        }
        sort_descending(groups, [](const Group& group) { return group.bytes; });
        groups.resize(std::min(groups.size(), max_peak_holders));
        return groups;
    }

    /// Looks up no more of the stack than it must.
    const symbols::Frame* own_frame_of(StackNumber stack) {
        const symbols::Frame* best = nullptr;
        for (const Code code : pass_.stacks()[stack]) {
            const symbols::Frame* const frame = symbols::own_frame(pass_.frames_of(code));
            if (best == nullptr || frame->author < best->author) best = frame;
            if (best->author == Author::user) break;
        }
        return best;
    }

    std::vector<MemoryReport::Site> list_sites() {
        std::map<const symbols::Frame*, size_t> numbers;
        std::vector<MemoryReport::Site> rows;
        for (StackNumber stack = 0; stack < sites_.size(); ++stack) {
            const Site& site = sites_[stack];
            if (site.allocations == 0) continue;
            const symbols::Frame* const frame = own_frame_of(stack);
            MemoryReport::Site& row = row_for(numbers, rows, frame);
            row = {frame, row.allocations + site.allocations, row.bytes + site.allocated_bytes,
                   row.live_bytes + site.live.bytes};
        }
        sort_descending(rows,
                        [](const MemoryReport::Site& row) { return std::pair(row.allocations, row.bytes); });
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
};

}  // namespace

std::unique_ptr<Profile> memory_profile(Pass& pass) { return std::make_unique<MemoryProfile>(pass); }

}  // namespace furrow::analysis
