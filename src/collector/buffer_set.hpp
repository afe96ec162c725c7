#pragma once

#include <memory>

#include "collector/drain/channel_collector.hpp"
#include "collector/drain/registry_file.hpp"
#include "collector/sinks/sink.hpp"

namespace furrow::collector {

/// What all buffer sets of a session share. These objects outlive the sets.
struct SessionParts {
    const session::ConfigFile& config;
    const session::TraceSettings& settings;
    const Checkpoint& checkpoint;
    Sink& sink;
    const os::Directory& buffers;
    /// Null when taking a snapshot, which must not change the session.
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
    /// Opens new rings files, and frees the lanes that dead writers hold. Returns the status of a rings file
    /// that its program has not finished creating.
    std::optional<struct stat> find_rings();
    /// Both repair what they can and describe the damage. Call mend_registry() before refresh().
    std::optional<std::string> mend_registry();
    std::vector<std::string> mend_rings();
    /// Starts the trace again if the user has deleted it. Returns true in that case.
    bool replace_deleted_trace();
    /// Writes the metadata anew, in the current chunk and with the current settings.
    void rewrite_metadata();
    /// The same, also where the sink takes it to be there already.
    void regenerate_metadata();

    RetainedRecords retained_records() const;
    /// Rewrites the retained records that the lanes have overwritten. Call it after the last drain.
    void repeat_overwritten(const TimeMap& times) const;

    const std::vector<std::unique_ptr<ChannelCollector>>& channels() const noexcept { return channels_; }
    const Catalog& catalog() const noexcept { return catalog_; }
    const TraceSink& folder() const noexcept { return *folder_; }
    uint64_t undelivered_events() const noexcept;
    bool has_programs() const noexcept;
    void add_signs(Signs& signs) const;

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
    /// The sealed channels, in the order in which they were found.
    std::vector<std::unique_ptr<ChannelCollector>> channels_;
};

}  // namespace furrow::collector
