#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "os/directory.hpp"
#include "session/model/definition.hpp"

// The chunks in a session's folder "archives", under its ArchivePolicy. Whatever has another name than a
// rotation gives is left alone.
namespace furrow::control {

/// Gives the chunks that are too many a hidden name, which is quick. The latest is always kept.
void retire_old_chunks(const os::Directory& archives, session::ArchivePolicy policy,
                       const std::set<std::string>& unpackable = {});
void retire(const os::Directory& archives, const std::string& name);
void delete_retired_chunks(const os::Directory& archives);
/// The latest first.
std::vector<std::string> unpacked_chunks(const os::Directory& archives);

/// For the collector. What takes long is left to `furrow tidy-archives`, of which it runs one at a time.
class ArchiveKeeper {
public:
    explicit ArchiveKeeper(const std::filesystem::path& output) : folder_(output / "archives") {}

    /// After a rotation, or a change of the policy. Throws an Error.
    void apply(session::ArchivePolicy policy);
    /// Starts the work that is due if it can. Throws an Error if the former has failed.
    void tend(bool is_last_chance = false);
    bool is_busy() const { return child_ != 0 || due_; }

private:
    std::filesystem::path folder_;
    std::optional<session::ArchivePolicy> due_;
    pid_t child_ = 0;
};

}  // namespace furrow::control
