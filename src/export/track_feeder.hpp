#pragma once

#include "analysis/timeline/nesting.hpp"
#include "analysis/trackers/pass.hpp"
#include "export/track_writer.hpp"

namespace furrow::exports {

/// Hands what a walk finds to a TrackWriter. The walk must look ahead.
class TrackFeeder final : public analysis::Observer {
public:
    TrackFeeder(analysis::Pass& pass, const analysis::NestingSurvey& survey, TrackWriter& writer)
        : pass_(pass), survey_(survey), writer_(writer) {}

    analysis::Topics topics() const override { return {true, true, true, true, true}; }
    void process_described(const analysis::Process& process) override;
    void thread_described(const analysis::Thread& thread) override;
    void call_began(const analysis::Thread& thread, const analysis::Call& call) override;
    void call_ended(const analysis::Thread& thread, const analysis::Call& call, int64_t end) override;
    void range_began(const analysis::Range& range, const ctf::Event& event) override;
    void range_ended(const analysis::Range& range, int64_t end, const ctf::Event* event) override;
    void lock_waited(const analysis::LockSpan& wait, analysis::WaitOutcome outcome) override;
    void lock_held(const analysis::LockSpan& hold, bool is_finished) override;
    void block_allocated(const analysis::Thread& thread, const analysis::Block&, int64_t time,
                         uint64_t live_bytes) override;
    void block_freed(const analysis::Thread& thread, const analysis::Block& block, int64_t time,
                     uint64_t live_bytes) override;
    void instant(const analysis::Thread& thread, const ctf::Event& event, int64_t time) override;
    void counter_changed(const analysis::Thread& thread, const ctf::Event& event, int64_t time,
                         double value) override;
    void events_lost(const ctf::Notice& loss) override;

private:
    struct ThreadState {
        bool is_described = false;
        int64_t latest = INT64_MIN;
    };

    // A process or thread is described when it first has something to show, by when it mostly has its name.
    uint32_t use(const analysis::Process& process);
    uint32_t use(const analysis::Thread& thread);
    void describe(const analysis::Process& process);
    void describe(const analysis::Thread& thread);
    /// `time`, or later if the thread's track has already gone past it.
    int64_t advance(const analysis::Thread& thread, int64_t time);
    /// `names` keeps the name, which is `verb` and the lock's.
    Mark mark_of(const analysis::LockSpan& span, const char* verb, std::vector<std::string>& names);

    analysis::Pass& pass_;
    const analysis::NestingSurvey& survey_;
    TrackWriter& writer_;
    /// By process; 0 until it is described.
    std::vector<int32_t> pids_;
    std::unordered_map<int32_t, const analysis::Process*> owners_of_pids_;
    std::vector<ThreadState> threads_;
    /// By code, and by lock.
    std::vector<std::string> function_names_;
    std::vector<std::string> wait_names_;
    std::vector<std::string> hold_names_;
};

}  // namespace furrow::exports
