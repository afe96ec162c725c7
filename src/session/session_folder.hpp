#pragma once

#include "os/directory.hpp"
#include "session/definition.hpp"

// Makes the files of shm/layout.hpp.
namespace furrow::session {

/// With a status page, and empty folders for the buffers and the collector's progress.
os::Directory create_session_folder(const os::Directory& parent, const std::string& name);

/// Replaces the config.
void publish(const os::Directory& session, const Definition& definition);

/// Makes the calling user's buffers ahead of their programs, so that a lack of room is an error here and
/// now, and so that a trace exists even if no program comes.
void prepare_own_buffers(const os::Directory& session, const Definition& definition);

}  // namespace furrow::session
