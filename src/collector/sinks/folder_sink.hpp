#pragma once

#include "collector/sinks/cache_limit.hpp"
#include "collector/sinks/sink.hpp"

namespace furrow::collector {

/// Traces can hold anything that a program knows, so other users get no access. The umask applies too.
inline constexpr mode_t folder_mode = 0770;

/// The output folder, and which part of it is being written. Names are LTTng's:
///
///     ust/                          until the first rotation
///     BEGIN-N/ust/                  after it
///     archives/BEGIN-END-N/ust/     the chunks that are complete
class FolderSink final : public Sink {
public:
    /// With an empty `output` nothing is written. `checkpoint` must outlive it.
    FolderSink(std::filesystem::path output, CheckpointFile& checkpoint);

    bool keeps_anything() const noexcept override { return !output_.empty(); }
    std::unique_ptr<TraceSink> make_trace(const std::string& subfolder) override;
    bool has_trace(const std::string& subfolder) const override;
    std::string rotate(uint64_t bytes) override;
    void delete_current() override;
    std::string finish(uint64_t bytes) override;

    /// Opens the current chunk's folder, creating it if need be.
    os::Directory open_current() const;

    // All its traces share the disk and the cache.
    DirectWrites& direct_writes() noexcept { return direct_writes_; }
    CacheLimit& cache_limit() noexcept { return cache_limit_; }

private:
    std::filesystem::path current() const;
    std::filesystem::path archive_former() const;

    std::filesystem::path output_;
    CheckpointFile& checkpoint_;
    DirectWrites direct_writes_;
    CacheLimit cache_limit_;
};

}  // namespace furrow::collector
