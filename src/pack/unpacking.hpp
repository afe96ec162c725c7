#pragma once

#include <filesystem>

namespace furrow::pack {

/// Makes `folder`, which must not exist or be empty, with the files of a packed trace. Returns their size.
/// Throws an Error, and then leaves nothing behind.
uint64_t unpack(const std::filesystem::path& archive, const std::filesystem::path& folder);

}  // namespace furrow::pack
