#include "export/parquet.hpp"

#include "os/error.hpp"
#include "os/host.hpp"
#include "os/pending_path.hpp"

namespace furrow::exports {

void write_parquet(const ConversionRequest& request, const view::TypedSelection& selection) {
    if (!request.output) throw UsageError("Parquet is a folder of files; name one with -o");
    os::require_free_folder(*request.output);
    const std::filesystem::path modules = os::installation_prefix() / "lib/python3/dist-packages";
    const std::filesystem::path script = modules / "furrow/_parquet.py";
    if (!exists(script))
        throw UsageError(
            "--to parquet is not in this build of Furrow, which was made with FURROW_PYTHON=OFF");

    std::vector<std::string> words{"python3", script, *request.output};
    // The keys are the parameters of furrow.open().
    const auto add = [&](const char* key, const std::string& value) { words.push_back(key + ("=" + value)); };
    for (const std::filesystem::path& path : request.paths) add("path", path);
    for (const std::string& pattern : selection.patterns) add("event", pattern);
    for (const std::string& pattern : selection.exclusions) add("exclude", pattern);
    if (selection.filter) add("filter", *selection.filter);
    for (const uint64_t pid : selection.threads.pids) add("pid", std::to_string(pid));
    for (const std::string& thread : selection.threads.threads) add("thread", thread);
    if (selection.begin) add("begin", *selection.begin);
    if (selection.end) add("end", *selection.end);
    if (selection.is_utc) add("utc", "");
    for (const analysis::EventPair& pair : request.pass.pairs)
        add("pair", pair.begin + "," + pair.end + (pair.key.empty() ? "" : "," + pair.key));
    for (const std::filesystem::path& path : request.pass.search.symbols) add("symbols", path);
    if (!request.pass.search.sysroot.empty()) add("sysroot", request.pass.search.sysroot);

    const char* const former = std::getenv("PYTHONPATH");
    setenv(
        "PYTHONPATH",
        (modules.string() + (former != nullptr && *former != '\0' ? ":" + std::string(former) : "")).c_str(),
        1);
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    execvp(pointers[0], pointers.data());
    throw SystemError("--to parquet needs python3 on the PATH, with pyarrow");
}

}  // namespace furrow::exports
