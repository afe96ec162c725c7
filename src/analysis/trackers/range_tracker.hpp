#pragma once

#include "analysis/model/observer.hpp"
#include "analysis/trackers/coverage.hpp"

namespace furrow::analysis {

/// Finds the end that belongs to each range's begin.
class RangeTracker {
public:
    /// A program may put an id in each name. A tracker that `limits_names` gives all names after this many
    /// the same number, which is this one.
    static constexpr uint32_t max_names = 100'000;

    /// `coverage` is null if the trace is known to be whole.
    RangeTracker(Observers observers, const std::vector<EventPair>& pairs, const Coverage* coverage = nullptr,
                 bool limits_names = false);

    void begin(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    /// False if no range is open that it could end.
    bool end(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    /// Gives an identity to the begin that was the thread's previous event, or to the end that is its next.
    /// `owner` is the thread with the id `tid`, or null if it has had no event. The latest `abandoned` begins
    /// of that name have no end.
    void number_begin(const Thread& thread, uint32_t tid, uint32_t number);
    void identify_end(const Thread& thread, const Thread* owner, uint32_t tid, uint32_t number,
                      uint64_t abandoned);
    /// The recording of the process has gone on after a pause.
    void note_resumption(const Process& process, int64_t time) {
        element(resumptions_, process.number) = time;
        is_irregular_ = true;
    }
    void note_collector_wait(const Thread& thread, uint64_t nanoseconds, int64_t time);
    /// Whether the ends from now on count in stray_ends() and interrupted().
    void count_faults(bool counts) { counts_faults_ = counts; }
    void finish();

    const std::string& name(uint32_t number) const { return names_[number]; }
    /// How many ends had no begin, by name. ROCTx's ends have no name and are not counted.
    const std::vector<uint64_t>& stray_ends() const { return stray_ends_; }
    /// How many ranges count as unfinished because events are missing between their begin and an end.
    uint64_t interrupted() const { return interrupted_; }

private:
    struct alignas(64) Open {
        /// It is constructed in place, because a copy would wait for the stores that have just made the
        /// original.
        Open(uint32_t name, uint64_t id, const Thread& thread, int64_t begin, bool is_keyed, uint32_t slot,
             uint64_t depth, const ctf::Event& event)
            : range{name, id, &thread, begin, is_keyed, slot},
              level(depth),
              stream(static_cast<uint32_t>(event.stream->number)) {}

        Range range;
        /// ROCTx's depth.
        uint64_t level;
        uint32_t stream;
    };
    /// What a mark says of the end that follows it.
    struct Identity {
        int64_t marked_at;
        const Thread* owner;
        WordPair key;
        uint64_t abandoned;
    };
    /// The open ranges of one key, oldest first. Those before `first` have ended.
    struct Queue {
        std::vector<Open> ranges;
        size_t first = 0;
    };

    struct Ending {
        const Thread& thread;
        const ctf::Event& event;
        const Binding& binding;
        int64_t time;
    };

    /// A cached entry of `open_`, which saves most events a hash lookup.
    struct Shortcut {
        WordPair key;
        /// The entry is valid while this equals `version_`.
        uint64_t version = 0;
        Queue* queue = nullptr;
    };

    Shortcut& shortcut_for(uint64_t key) { return shortcuts_[(key + (key >> 32U) * 37) % shortcuts_.size()]; }
    Queue* usual_queue(const Thread& thread, const Binding& binding);
    void begin_any(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    bool end_any(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    Queue& queue_of(const WordPair& key);
    bool end_keyed(const WordPair& key, const Ending& ending);
    bool end_latest(Queue& queue, uint64_t level, const Ending& ending);
    bool end_identified(const Identity& identity, const Ending& ending);
    bool complete(const Open& open, const Ending& ending);
    void close_completed(Range range, const Ending& ending);
    void take_stray_end(const Ending& ending);
    uint32_t intern(std::string_view name);
    WordPair key_of(const Thread& thread, const ctf::Event& event, const Binding& binding);
    void close(const Range& range, int64_t time, const ctf::Event* event);
    static void drop_oldest(Queue& queue);

    Observers observers_;
    const Coverage* coverage_;
    bool limits_names_;
    std::deque<std::string> names_;
    tsl::robin_map<std::string_view, uint32_t> numbers_;
    /// By pair.
    std::vector<uint32_t> pair_names_;
    /// By the pair with its thread, or by the pair and then the key. ROCTx's keys also go by process.
    WordMap<WordPair, Queue> open_;
    /// Changes whenever the values of `open_` may have moved.
    uint64_t version_ = 1;
    std::array<Shortcut, 256> shortcuts_{};
    /// The storage of a finished queue, which the next keyed range reuses.
    std::vector<Open> spare_;
    /// By process and thread id, then number.
    std::map<WordPair, Open> numbered_;
    /// By thread: the pair of its latest begin.
    std::vector<uint32_t> latest_pairs_;
    /// By thread, from a mark to the end after it.
    WordMap<uint64_t, Identity> identities_;
    /// By process.
    std::vector<int64_t> resumptions_;
    /// By thread: the end of each wait for the collector, with the nanoseconds of all up to there.
    std::vector<std::vector<std::pair<int64_t, uint64_t>>> waits_;
    int64_t latest_wait_ = INT64_MIN;
    /// Whether ends need more than the latest begin of their thread.
    bool is_irregular_ = coverage_ != nullptr;
    bool counts_faults_ = true;
    uint64_t interrupted_ = 0;
    std::vector<uint64_t> stray_ends_;
    uint64_t last_id_ = 0;
    std::vector<uint32_t> free_slots_;
    uint32_t slot_count_ = 0;
    std::string scratch_;
};

}  // namespace furrow::analysis
