#include "report/html/sources.hpp"

#include <fmt/core.h>
#include <climits>

#include <algorithm>
#include <set>

#include "os/error.hpp"
#include "os/file.hpp"
#include "report/html/json_list.hpp"

namespace furrow::report::html {
namespace {

constexpr uint32_t lines_before = 4;
constexpr uint32_t lines_after = 6;
constexpr size_t longest_line = 200;
constexpr uint64_t largest_file = 16 << 20;

/// Debug information can name any file, and a page gets passed on: so only what is plainly code goes in.
bool is_code(const std::filesystem::path& path) {
    static const std::set<std::string> endings = {
        ".c",   ".cc",  ".cpp", ".cxx", ".c++", ".C",   ".cppm", ".h",   ".hh",  ".hpp", ".hxx", ".h++",
        ".H",   ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".cu",   ".cuh", ".hip", ".m",   ".mm",  ".rs",
        ".zig", ".go",  ".d",   ".f",   ".f90", ".F",   ".F90",  ".s",   ".S",   ".adb", ".ads", ".swift"};
    return endings.contains(path.extension()) || path.native().starts_with("/usr/include/");
}

struct Text {
    std::string bytes;
    bool is_newer = false;
};

Text read_code(const std::string& path, int64_t recorded_at) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error || !is_code(real) || !is_regular_file(real, error)) return {};
    try {
        const os::File file(real, O_RDONLY | O_NONBLOCK);
        if (file.size() > largest_file) return {};
        return {file.read_all(), file.status().st_mtime > recorded_at / 1'000'000'000};
    } catch (const SystemError&) {
        return {};  // The page says that it lacks the text.
    }
}

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        lines.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    }
    return lines;
}

std::string without_tabs(std::string_view line) {
    std::string spaced;
    for (const char letter : line.substr(0, 2 * longest_line)) {
        if (letter == '\t')
            spaced.append(4 - spaced.size() % 4, ' ');
        else
            spaced += letter;
    }
    return spaced;
}

/// The members of a JSON object, in at most `room` bytes.
std::string excerpts(const SourceFile& file, std::string_view text, size_t capacity) {
    const std::vector<std::string_view> lines = split_lines(text);
    std::set<size_t> written;
    std::string json;
    for (const size_t wanted : file.lines) {
        const size_t last = std::min(wanted + lines_after, lines.size());
        for (size_t number = wanted > lines_before ? wanted - lines_before : 1; number <= last; ++number) {
            if (!written.insert(number).second) continue;
            const std::string entry =
                fmt::format("{}\"{}\":{}", json.empty() ? "" : ",", number,
                            script_string(without_tabs(lines[number - 1]), longest_line));
            if (json.size() + entry.size() > capacity) return json;
            json += entry;
        }
    }
    return json;
}

}  // namespace

std::string sources_json(const std::vector<SourceFile>& files, size_t capacity, int64_t recorded_at) {
    std::vector<std::string> entries(files.size());
    // The system's headers get what the user's own files leave.
    for (const bool is_system : {false, true}) {
        for (size_t number = 0; number < files.size(); ++number) {
            const SourceFile& file = files[number];
            if (file.path.starts_with("/usr/") != is_system) continue;
            const Text text = capacity > longest_line ? read_code(file.path, recorded_at) : Text();
            // No file takes all the room.
            const std::string lines = excerpts(file, text.bytes, capacity / 2);
            capacity -= lines.size();
            entries[number] = fmt::format(R"({{"path":{},"lines":{{{}}},"is_newer":{}}})",
                                          script_string(file.path, PATH_MAX), lines, text.is_newer);
        }
    }
    JsonList list;
    for (const std::string& entry : entries) list.add("{}", entry);
    return list.json();
}

}  // namespace furrow::report::html
