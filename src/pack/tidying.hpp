#pragma once

#include "ctf/reader/notice_printer.hpp"
#include "session/model/definition.hpp"

namespace furrow::pack {

/// Deletes and packs a session's chunks until none is left to do. Returns false if one could not be packed.
bool tidy_archives(const std::filesystem::path& folder, session::ArchivePolicy policy,
                   ctf::Messages messages);

}  // namespace furrow::pack
