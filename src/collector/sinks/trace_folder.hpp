#pragma once

#include "collector/sinks/folder_sink.hpp"

namespace furrow::collector {

/// A trace on disk. A write that fails leaves the files as they were.
class TraceFolder final : public TraceSink {
public:
    TraceFolder(const FolderSink& sink, std::string subfolder)
        : TraceSink(std::move(subfolder)), sink_(sink) {}

    void flush_metadata() override;
    bool append(const StreamFile& stream, FilePlace& place, std::string_view packet,
                uint64_t events) override;
    bool was_deleted() const noexcept override;
    bool holds(const std::string& file, FilePlace place) const override;
    void cut_back(const std::string& file, FilePlace place) override;
    bool amend_discarded(const std::string& file, FilePlace place, uint64_t discarded) override;

private:
    template <typename Action>
    bool attempt(Action action);

    const FolderSink& sink_;
    os::Directory folder_;
    os::Directory indexes_;
    /// Locked while it is open: readers that follow the trace learn from that when it has ended.
    os::File metadata_;
};

}  // namespace furrow::collector
