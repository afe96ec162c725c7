#include "ctf/reader/stray_files.hpp"

#include <algorithm>
#include <cctype>

#include "ctf/index.hpp"
#include "ctf/reader/window.hpp"
#include "os/error.hpp"

namespace furrow::ctf {

bool has_stray_name(const std::filesystem::path& path) {
    static const std::set<std::string> extensions{
        ".bak",   ".bz2", ".csv",  ".db",   ".gz",  ".html", ".idx",  ".ini", ".jpg", ".json",
        ".jsonl", ".log", ".md",   ".orig", ".pdf", ".png",  ".py",   ".sh",  ".swp", ".tar",
        ".tgz",   ".tmp", ".tsdl", ".txt",  ".xml", ".xz",   ".yaml", ".yml", ".zip", ".zst"};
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

}  // namespace furrow::ctf
