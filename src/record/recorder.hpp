#pragma once

#include "collector/collector.hpp"
#include "record/recording.hpp"
#include "record/recording_trigger.hpp"
#include "sampler/sampler.hpp"
#include "session/files/output_folder.hpp"
#include "session/files/session_folder.hpp"

namespace furrow::record {

/// The session of one recording, and all that turns it into a trace. It is recording from the start.
class Recorder {
public:
    /// `name` is the program's. If `only_process` is not 0, no other process that finds the session records.
    Recorder(const RecordingRequest& request, const std::string& name, pid_t only_process = 0);

    const os::Directory& run_directory() const { return run_directory_; }
    const os::Directory& folder() const { return session_.folder(); }
    /// The session's folder and the trigger's, as FURROW_SESSION has them.
    std::string sessions() const;
    collector::Collector& collector() { return collector_; }
    /// Null without a profile.
    sampler::Sampler* sampler() { return sampler_ ? &*sampler_ : nullptr; }
    std::optional<uint32_t> channel_for_running_calls() const;

    /// From here on, the trace stays even if this is destroyed.
    void keep_output();
    /// Collects until `is_over`, which it asks after each round. One that calls Collector::allow_dozing()
    /// must be woken for its end. Returns false after a failure, which the recording then names.
    bool run(const std::function<bool()>& is_over);
    /// Completes the trace.
    Recording finish(std::vector<std::string> warnings, bool wants_advice);

private:
    void collect();
    void give_up(const std::exception& error);

    const RecordingRequest& request_;
    session::OutputFolder output_;
    os::Directory run_directory_;
    session::Settings settings_;
    session::Definition definition_;
    session::PassingSession session_;
    collector::Collector collector_;
    std::optional<RecordingTrigger> trigger_;
    std::optional<sampler::Sampler> sampler_;
    std::string failure_;
};

}  // namespace furrow::record
