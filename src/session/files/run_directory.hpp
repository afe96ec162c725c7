#pragma once

#include <optional>

#include "os/directory.hpp"

namespace furrow::session {

/// Opens the calling user's run directory, creating it if need be. Throws if others can write to it.
os::Directory open_run_directory();

/// The run directories whose sessions the user may be able to control: their own, then root's. Creates none.
std::vector<os::Directory> visible_run_directories();

/// The folders of LTTNG_UST_CTL_PATH, made absolute.
std::vector<std::filesystem::path> meeting_places();
/// Puts a link to the run directory into each of those, for programs that have it as their
/// LTTNG_UST_APP_PATH.
void link_run_directory(const os::Directory& run_directory);

/// The format of new sessions: the one that a running supervisor was given, or else CTF 1.8.
bool prefers_ctf_2(const os::Directory& run_directory);
void prefer_ctf_2(const os::Directory& run_directory, bool prefers);

/// Like Directory::make_subdirectory(), but with exactly this mode, whatever the umask.
os::Directory make_folder(const os::Directory& parent, const std::string& name, mode_t mode);

/// The group whose members can control root's sessions: `name`, or the one that the supervisor was given, or
/// `tracing`. Nothing for another user than root, or if the default group does not exist.
std::optional<gid_t> tracing_group(const os::Directory& run_directory,
                                   const std::optional<std::string>& name);
/// Saves `name` as the group for later sessions, or forgets the choice. Throws if the group is unknown.
void choose_tracing_group(const os::Directory& run_directory, const std::optional<std::string>& name);

/// Gives a file of ours to the group, with this mode. Does nothing without a group.
void share_with(std::optional<gid_t> group, const os::Directory& folder, const std::string& name,
                mode_t mode);

/// The size of one CPU's buffer unless the user says otherwise: 16 MiB, or less where that many of them would
/// not fit.
uint64_t default_buffer_size(const std::filesystem::path& folder);

}  // namespace furrow::session
