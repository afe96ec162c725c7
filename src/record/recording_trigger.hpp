#pragma once

#include <thread>

#include "triggers/matches.hpp"

namespace furrow::record {

/// The trigger of one recording. It lies in that recording's folder, and a thread watches it.
class RecordingTrigger {
public:
    RecordingTrigger(const os::Directory& recording, std::vector<session::Rule> rules);
    RecordingTrigger(const RecordingTrigger&) = delete;
    RecordingTrigger& operator=(const RecordingTrigger&) = delete;
    ~RecordingTrigger() { stop(); }

    const std::filesystem::path& folder() const noexcept { return matches_.collector().folder().path(); }

    /// Starts the watching thread, which calls `on_match` after new matches.
    void start(std::function<void()> on_match);
    /// Whether there have been matches since the last call.
    bool has_fired() noexcept { return has_fired_.exchange(false); }

    /// Returns the number of matches, and adds what is wrong with the rules to `warnings`.
    uint64_t finish(std::vector<std::string>& warnings);

private:
    void stop() noexcept;

    session::Definition definition_;
    triggers::Matches matches_;
    // Sequentially consistent: neither is on a path that matters for speed.
    std::atomic<bool> has_fired_{false};
    std::atomic<bool> is_ending_{false};
    std::thread thread_;
    /// Only the watching thread may touch this until it has been joined.
    std::string failure_;
};

}  // namespace furrow::record
