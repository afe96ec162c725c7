#pragma once

#include <filesystem>
#include <vector>

namespace furrow::session {

/// A folder for a new trace. Unless keep() is called, what was created for it is removed again.
class OutputFolder {
public:
    /// Throws if the folder cannot be written, or already holds a trace.
    static OutputFolder claim(const std::filesystem::path& path);
    /// Claims a new folder under ~/furrow-traces, named after `stem` and the time.
    static OutputFolder claim_dated(const std::string& stem);

    OutputFolder(OutputFolder&&) noexcept = default;
    ~OutputFolder();

    const std::filesystem::path& path() const noexcept { return path_; }
    void keep() noexcept { created_.clear(); }

private:
    explicit OutputFolder(const std::filesystem::path& path);
    /// Returns false if it exists.
    bool create(const std::filesystem::path& folder, mode_t mode);

    std::filesystem::path path_;
    /// Parents first.
    std::vector<std::filesystem::path> created_;
};

/// Moves an earlier trace out of `output`, since scripts reuse a folder and expect only the new trace there.
/// Returns its new path, or an empty one if there was none. Throws if it is still being written.
std::filesystem::path move_former_trace_away(const std::filesystem::path& output);

}  // namespace furrow::session
