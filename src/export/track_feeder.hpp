#pragma once

#include "analysis/timeline/nesting.hpp"

#include "export/track_writer.hpp"

namespace furrow::exports {

/// Puts a timeline on the tracks of a TrackWriter, and gives processes and threads ids that viewers accept.
class TrackFeeder final : public analysis::Timeline {
public:
    TrackFeeder(analysis::Pass& pass, const analysis::NestingSurvey& survey, TrackWriter& writer)
        : Timeline(pass), survey_(survey), writer_(writer) {}

    /// After the pass: the states and the samples of threads.
    void add_profile();

private:
    void process_described(const analysis::Process& process) override;
    void thread_described(const analysis::Thread& thread) override;
    void slice_began(const analysis::Slice& slice, const ctf::Event* event) override;
    void slice_ended(const analysis::Slice& slice, int64_t end, const ctf::Event* event) override;
    void slice_completed(const analysis::Slice& slice, int64_t end, const ctf::Event* event) override;
    void heap_changed(const analysis::HeapSample& sample) override;
    void memory_changed(const analysis::Process& process, analysis::MemoryKind kind, int64_t time,
                        uint64_t bytes) override;
    void counter_sampled(const analysis::Process& process, const ctf::Event& event, int64_t time,
                         analysis::CounterValue value) override;
    void events_lost(const ctf::Notice& loss) override;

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
    Mark mark_of(const analysis::Slice& slice, const ctf::Event* event);

    const analysis::NestingSurvey& survey_;
    TrackWriter& writer_;
    /// By process; 0 until it is described.
    std::vector<int32_t> pids_;
    std::unordered_map<int32_t, const analysis::Process*> owners_of_pids_;
    std::vector<ThreadState> threads_;
};

}  // namespace furrow::exports
