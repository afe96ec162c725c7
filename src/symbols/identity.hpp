#pragma once

#include "symbols/elf_file.hpp"
#include "symbols/frame.hpp"

namespace furrow::symbols {

/// Whether a file is the build that a trace describes.
struct Identity {
    enum class Verdict : uint8_t { same, doubtful, other };

    Verdict verdict = Verdict::same;
    /// For the user, unless it is the same.
    std::string message = {};
};

/// By the build id. Without one, by the size in memory and by the debug link, and then by the file's times,
/// unless the user has vouched for the file by naming it.
Identity identify(const ElfFile& file, const Module& module, bool is_named_by_user);

}  // namespace furrow::symbols
