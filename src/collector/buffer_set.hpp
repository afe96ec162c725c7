#pragma once

#include <memory>

#include "collector/drain/channel_collector.hpp"
#include "collector/drain/registry_file.hpp"
#include "collector/sinks/sink.hpp"

namespace furrow::collector {

/// What all the sets of a session share. All of it outlives them.
struct SessionParts {
    const session::ConfigFile& config;
    const session::TraceSettings& settings;
    const Checkpoint& checkpoint;
    Sink& sink;
    const os::Directory& buffers;
    /// Null for a copy, which leaves the session as it finds it.
    const os::Directory* progress;
};

/// The buffers of one user or process, and the trace that they become.
class BufferSet {
public:
    /// `catalog` holds what has been read of `registry`.
    BufferSet(const SessionParts& session, TraceOwner owner, const std::string& folder, RegistryFile registry,
              Catalog catalog);

    /// Takes in new channels and events, and brings the metadata on disk up to date.
    void refresh();
    /// Opens the rings that have appeared, and frees the lanes of the dead. Tells of a file of rings that its
    /// program has not finished.
    std::optional<struct stat> find_rings();
    /// These restore what they can, and return what was wrong. The first goes before refresh().
    std::optional<std::string> mend_registry();
    std::vector<std::string> mend_rings();
    /// Begins the trace anew if the user has deleted it, and returns whether so.
    bool replace_deleted_trace();
    /// Writes the metadata anew, in the current chunk and with the current settings.
    void rewrite_metadata();

    RetainedRecords retained_records() const;
    /// Once the lanes have been drained for the last time.
    void repeat_overwritten(const TimeMap& times) const;

    const std::vector<std::unique_ptr<ChannelCollector>>& channels() const noexcept { return channels_; }
    const Catalog& catalog() const noexcept { return catalog_; }
    const TraceSink& folder() const noexcept { return *folder_; }
    uint64_t undelivered_events() const noexcept;
    bool has_programs() const noexcept;

private:
    void add_channel(uint32_t number);
    std::string preamble() const;
    std::string rings_name(const ChannelCollector& channel) const;
    bool is_owners(const os::File& file) const;

    SessionParts session_;
    RegistryFile registry_;
    TraceOwner owner_;
    const ctf::MetadataWriter& writer_;
    std::unique_ptr<TraceSink> folder_;
    Catalog catalog_;
    /// Those that are sealed, in the order in which they were found.
    std::vector<std::unique_ptr<ChannelCollector>> channels_;
};

}  // namespace furrow::collector
