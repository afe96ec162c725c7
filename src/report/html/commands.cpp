#include "report/html/commands.hpp"

#include "text/printable.hpp"

namespace furrow::report::html {
namespace {

/// In bytes. A command that is cut short could do something else, so a longer part gets a placeholder.
constexpr size_t longest_command = 64'000;

/// The options that change what a page shows.
std::string options_of(const analysis::PassOptions& options, bool quotes_source) {
    std::string words = options.selection.options;
    for (const std::string& field : options.groups) words += " --by " + text::printable_shell_word(field);
    for (const analysis::EventPair& pair : options.pairs) {
        words += " --pair " + text::printable_shell_word(pair.begin + "," + pair.end +
                                                         (pair.key.empty() ? "" : "," + pair.key));
    }
    for (const std::string& pattern : options.search.allocators)
        words += " --allocator " + text::printable_shell_word(pattern);
    for (const std::filesystem::path& path : options.search.symbols) words += " --symbols " + path_word(path);
    if (!options.search.sysroot.empty()) words += " --sysroot " + path_word(options.search.sysroot);
    return quotes_source ? words : words + " --no-source";
}

}  // namespace

std::string path_word(const std::filesystem::path& path) {
    // Links are followed now, since one such as "latest" may lead elsewhere by the time the page is read.
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    return text::printable_shell_word((error ? std::filesystem::absolute(path, error) : real).native());
}

void write_commands(io::JsonWriter& json, const Invocation& invocation, bool quotes_source) {
    std::string traces;
    for (const std::filesystem::path& path : invocation.paths)
        traces += (traces.empty() ? "" : " ") + path_word(path);
    if (traces.size() > longest_command) traces = "TRACE...";
    std::string report = "furrow report ";
    if (invocation.subject)
        report.append(analysis::subject_names[static_cast<size_t>(*invocation.subject)]).append(" ");
    const std::string options = options_of(invocation.pass, quotes_source);
    json.object([&] {
        json.member("traces", traces);
        json.member("report", report + traces + (options.size() > longest_command ? " OPTION..." : options));
    });
}

}  // namespace furrow::report::html
