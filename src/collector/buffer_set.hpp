#pragma once

#include <memory>

#include "collector/channel_collector.hpp"

namespace furrow::collector {

/// What all the sets of a session share. All of it outlives them.
struct SessionParts {
    const ConfigFile& config;
    const TraceSettings& settings;
    const os::Directory& buffers;
    const os::Directory& progress;
    const os::Directory& output;
};

/// The buffers of one user, and the trace that they become.
class BufferSet {
public:
    BufferSet(const SessionParts& session, const std::string& name, os::File registry);

    /// Takes in new channels and events, and brings the metadata on disk up to date.
    void refresh();
    /// Looks for the rings of the channels that have none yet.
    void find_rings();

    const std::vector<std::unique_ptr<ChannelCollector>>& channels() const noexcept { return channels_; }
    const Catalog& catalog() const noexcept { return catalog_; }
    bool has_programs() const noexcept;
    std::string failure() const { return folder_.failure(); }

private:
    void add_channel(uint32_t number);

    SessionParts session_;
    os::File registry_;
    TraceOwner owner_;
    const ctf::MetadataWriter& writer_;
    TraceFolder folder_;
    Catalog catalog_;
    /// Those that are sealed, in the order in which they were found.
    std::vector<std::unique_ptr<ChannelCollector>> channels_;
    std::map<uint32_t, ChannelCollector*> by_number_;
};

}  // namespace furrow::collector
