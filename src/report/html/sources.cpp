#include "report/html/sources.hpp"

#include <climits>

#include <algorithm>
#include <set>

#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::report::html {
namespace {

constexpr uint32_t lines_before = 4;
constexpr uint32_t lines_after = 6;
constexpr size_t longest_line = 200;
constexpr uint64_t largest_file = 16 << 20;

/// Debug information can name any file, and users share pages, so only files that are named like source code
/// are quoted.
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

struct Excerpt {
    /// Line numbers, each with its text as JSON.
    std::vector<std::pair<std::string, std::string>> lines;
    /// How much of the page those take.
    size_t bytes = 0;
    bool is_newer = false;
};

Excerpt excerpt_of(const SourceFile& file, const Text& text, size_t capacity) {
    const std::vector<std::string_view> lines = split_lines(text.bytes);
    std::set<size_t> taken;
    Excerpt excerpt{.lines = {}, .is_newer = text.is_newer};
    for (const size_t wanted : file.lines) {
        const size_t last = std::min(wanted + lines_after, lines.size());
        for (size_t number = wanted > lines_before ? wanted - lines_before : 1; number <= last; ++number) {
            if (!taken.insert(number).second) continue;
            std::pair line(std::to_string(number),
                           script_string(without_tabs(lines[number - 1]), longest_line));
            // Two quotes and a colon, and a comma before all but the first.
            const size_t cost = line.first.size() + line.second.size() + (excerpt.lines.empty() ? 3 : 4);
            if (excerpt.bytes + cost > capacity) return excerpt;
            excerpt.bytes += cost;
            excerpt.lines.push_back(std::move(line));
        }
    }
    return excerpt;
}

}  // namespace

void write_sources(io::JsonWriter& json, const std::vector<SourceFile>& files, size_t capacity,
                   int64_t recorded_at) {
    std::vector<Excerpt> excerpts(files.size());
    // The system's headers get what the user's own files leave.
    for (const bool is_system : {false, true}) {
        for (size_t number = 0; number < files.size(); ++number) {
            const SourceFile& file = files[number];
            if (file.path.starts_with("/usr/") != is_system) continue;
            // Each file may take half of what is left, so that the next ones get some.
            excerpts[number] = excerpt_of(
                file, capacity > longest_line ? read_code(file.path, recorded_at) : Text(), capacity / 2);
            capacity -= excerpts[number].bytes;
        }
    }
    size_t number = 0;
    json.objects(excerpts, [&](const Excerpt& excerpt) {
        json.key("path").raw(script_string(files[number++].path, PATH_MAX));
        json.key("lines").object([&] {
            for (const auto& [line, text] : excerpt.lines) json.key(line).raw(text);
        });
        json.member("is_newer", excerpt.is_newer);
    });
}

}  // namespace furrow::report::html
