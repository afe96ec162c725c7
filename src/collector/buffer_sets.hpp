#pragma once

#include "collector/buffer_set.hpp"
#include "collector/report.hpp"

namespace furrow::collector {

/// All the sets of buffers of a session, as they come and go.
class BufferSets {
public:
    explicit BufferSets(const SessionParts& session);

    /// Looks for new sets and rings. The caller must have refreshed the config.
    void find();
    /// Reads the event descriptions that programs have added since the last call.
    void refresh();

    template <typename Action>
    void for_each_set(Action action) {
        for (auto& [name, set] : sets_) action(set);
    }
    template <typename Action>
    void for_each_set(Action action) const {
        for (const auto& [name, set] : sets_) action(set);
    }
    template <typename Action>
    void for_each_channel(Action action) const {
        for (const auto& [name, set] : sets_) {
            for (const auto& channel : set.channels()) action(*channel);
        }
    }

    template <typename Action>
    void for_each_stream(Action action) const {
        for_each_channel([&](ChannelCollector& channel) { channel.for_each_stream(action); });
    }
    const BufferSet& at(const std::string& name) const { return sets_.at(name); }

    bool has_programs() const noexcept;
    bool has_java_events() const noexcept;
    /// Whether the last find() met files that a program was still creating.
    bool has_unfinished_files() const noexcept { return has_unfinished_files_; }
    /// The sets of processes that have ended, in the order in which that was noticed.
    std::vector<std::string> abandoned();
    /// Deletes a set's files. Its counts of kept and lost events stay in the report.
    void remove(const std::string& name);

    void note(const std::string& notice);
    void note_failure(const std::string& failure);
    /// Forgets the failures, and the events of the sets that are gone.
    void clear();

    /// Updates each stream's count of the events that the relay has not acknowledged.
    void take_acknowledgements() const;

    Tally total() const;
    uint64_t undelivered_events() const noexcept;
    Report report() const;

private:
    void add(const std::string& name);
    std::string choose_folder(const TraceOwner& owner) const;
    void save_departed() const;
    void note_unfinished(const struct stat& file);

    SessionParts session_;
    std::map<std::string, BufferSet> sets_;
    std::vector<std::string> abandoned_;
    bool has_unfinished_files_ = false;
    /// The notices, the failures, and the counts of the sets that have been removed.
    Report departed_;
};

}  // namespace furrow::collector
