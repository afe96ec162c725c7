#include "ctf/reader/stray_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "ctf/index.hpp"
#include "ctf/reader/window.hpp"
#include "os/error.hpp"

namespace furrow::ctf {
namespace {

struct Compressor {
    std::string_view magic;
    std::string_view name;
    std::string_view extension;
};

constexpr Compressor compressors[] = {{"\x1F\x8B\x08", "gzip", ".gz"},
                                      {"\xFD\x37\x7A\x58\x5A", "xz", ".xz"},
                                      {"\x28\xB5\x2F\xFD", "zstd", ".zst"},
                                      {"BZh", "bzip2", ".bz2"},
                                      {"\x04\x22\x4D\x18", "lz4", ".lz4"}};

const Compressor* compressor_of(const std::filesystem::path& path) {
    char start[8] = {};
    try {
        os::File(path, O_RDONLY | O_NONBLOCK).read_at(0, start, sizeof start);
    } catch (const SystemError&) {
        return nullptr;
    }
    const auto found = std::ranges::find_if(compressors, [&](const Compressor& each) {
        return std::string_view(start, sizeof start).starts_with(each.magic);
    });
    return found == std::end(compressors) ? nullptr : found;
}

}  // namespace

bool has_stray_name(const std::filesystem::path& path) {
    static const std::set<std::string> extensions{
        ".bak", ".bz2",  ".csv", ".db",   ".gz",  ".html", ".idx", ".ini", ".jpg", ".json", ".jsonl",
        ".log", ".lz4",  ".md",  ".orig", ".pdf", ".png",  ".py",  ".sh",  ".swp", ".tar",  ".tgz",
        ".tmp", ".tsdl", ".txt", ".xml",  ".xz",  ".yaml", ".yml", ".zip", ".zst"};
    std::string name = path.filename().string();
    std::transform(name.begin(), name.end(), name.begin(),
                   [](unsigned char letter) { return std::tolower(letter); });
    return name.ends_with('~') || name.starts_with("readme") || name.starts_with("metadata") ||
           name == "license" || name == "notes" || name == "nohup.out" ||
           name.ends_with(":zone.identifier") ||
           extensions.contains(std::filesystem::path(name).extension().string());
}

std::string name_family(const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    return name.substr(0, name.find_last_not_of("0123456789_-") + 1);
}

bool is_stray(const StreamFile& file, const std::set<std::string>& families) {
    if (has_stray_name(file.path)) return true;
    const std::string& magic = file.trace->layout->magic;
    std::error_code ignored;
    if (magic.empty() || families.contains(name_family(file.path)) || exists(index_path(file.path), ignored))
        return false;
    try {
        Window window({256, false});
        const std::string_view start = window.load(file, 0, 1);
        if (start.starts_with(magic) || magic.starts_with(start)) return false;
        const auto is_text = [](unsigned char byte) { return byte >= ' ' || std::isspace(byte) != 0; };
        return !families.empty() || std::all_of(start.begin(), start.end(), is_text);
    } catch (const SystemError&) {
        // Reading it as a stream reports why it cannot be read.
        return false;
    }
}

std::optional<std::string> describe_compressed(const std::filesystem::path& path,
                                               const std::set<std::string>& families) {
    const Compressor* const compressor = compressor_of(path);
    if (compressor == nullptr) return std::nullopt;
    const bool has_extension = path.extension() == compressor->extension;
    const std::filesystem::path plain = has_extension ? path.parent_path() / path.stem() : path;
    std::error_code ignored;
    if (has_extension && exists(plain, ignored)) return std::nullopt;
    // Tracers end the names of their streams with a number.
    const bool is_like_stream = families.empty() || families.contains(name_family(plain)) ||
                                (!plain.has_extension() && name_family(plain) != plain.filename());
    if (plain.filename() != "metadata" && (has_stray_name(plain) || !is_like_stream)) return std::nullopt;
    return fmt::format("the file is compressed, so it is not read; {}unpack it with '{} -d'",
                       has_extension ? "" : fmt::format("add {} to its name, and ", compressor->extension),
                       compressor->name);
}

}  // namespace furrow::ctf
