#pragma once

#include "collector/sinks/folder_sink.hpp"

namespace furrow::collector {

/// A trace on disk. A write that fails leaves the files as they were.
class TraceFolder final : public TraceSink {
public:
    TraceFolder(FolderSink& sink, std::string subfolder) : TraceSink(std::move(subfolder)), sink_(sink) {}

    void flush_metadata() override;
    bool append(const StreamFile& stream, FilePlace& place, std::string_view packet,
                uint64_t events) override;
    bool wants_direct_write(size_t size) override { return sink_.direct_writes().is_worthwhile(size); }
    bool was_deleted() const noexcept override;
    bool holds(const std::string& file, FilePlace place) const override;
    void cut_back(const std::string& file, FilePlace place) override;
    bool amend_discarded(const std::string& file, FilePlace place, uint64_t discarded) override;

private:
    template <typename Action>
    bool attempt(Action action);
    void write_packet(const StreamFile& stream, FilePlace place, std::string_view packet, int flags);

    FolderSink& sink_;
    /// Never null. The sink's CacheLimit may hold it for longer.
    std::shared_ptr<const os::Directory> folder_ = std::make_shared<os::Directory>();
    os::Directory indexes_;
    /// Locked while it is open: readers that follow the trace learn from that when it has ended.
    os::File metadata_;
};

}  // namespace furrow::collector
