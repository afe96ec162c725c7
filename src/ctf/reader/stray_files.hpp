#pragma once

#include <optional>
#include <set>
#include <string>

#include "ctf/reader/trace.hpp"

// CTF says that every file beside the metadata is a stream, but people leave notes and archives there. These
// functions tell such files from streams whose start is damaged, which must be reported.
namespace furrow::ctf {

/// Whether the name is that of a document, an archive or a system's own file, as "notes.txt" is.
bool has_stray_name(const std::filesystem::path& path);

/// "channel" for "channel0_12": what the names of a tracer's stream files have in common.
std::string name_family(const std::filesystem::path& path);

/// For a file that does not start with a packet. `families` are those of the files beside it that do.
bool is_stray(const StreamFile& file, const std::set<std::string>& families);

/// For such a file, or for one named like "metadata.gz": if it is a compressed part of the trace that is not
/// there unpacked as well, says so and how to unpack it.
std::optional<std::string> describe_compressed(const std::filesystem::path& path,
                                               const std::set<std::string>& families);

}  // namespace furrow::ctf
