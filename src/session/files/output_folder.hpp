#pragma once

#include <filesystem>
#include <vector>

namespace furrow::session {

/// A folder for a new trace. Unless keep() is called, what was created for it is removed again.
class OutputFolder {
public:
    /// Throws if the folder cannot be written, or already holds a trace.
    static OutputFolder claim(const std::filesystem::path& path);
    /// A new one under ~/furrow-traces, named after `stem` and the time.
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

/// Scripts use one output folder again and again, and expect to find only the new trace there. Returns where
/// the former one is now, or nothing if there was none. Throws if that is still being written.
std::filesystem::path move_former_trace_away(const std::filesystem::path& output);

}  // namespace furrow::session
