#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "injection/injection.hpp"
#include "io/output.hpp"
#include "os/process.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

std::string as_text(std::span<const injection::Listed> listing) {
    const bool has_one_file = listing.empty() || listing.front().file == listing.back().file;
    std::string lines;
    const injection::Listed* former = nullptr;
    for (const injection::Listed& each : listing) {
        if (!has_one_file && (former == nullptr || former->file != each.file))
            lines += (former != nullptr ? "\n" : "") + text::printable(each.file) + ":\n";
        former = &each;
        lines += (each.is_probe ? "probe     " : "function  ") + text::printable(each.name);
        if (each.is_probe) lines += fmt::format("({})", fmt::join(each.types, ", "));
        lines += each.obstacle.empty() ? "\n" : "  [skipped, since " + each.obstacle + "]\n";
    }
    return lines;
}

std::string as_json(std::span<const injection::Listed> listing) {
    nlohmann::ordered_json whole{{"probes", nlohmann::json::array()}, {"functions", nlohmann::json::array()}};
    for (const injection::Listed& each : listing) {
        nlohmann::ordered_json entry{{"name", each.name}, {"file", each.file}};
        if (each.is_probe) entry["arguments"] = each.types;
        entry["skipped"] =
            each.obstacle.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(each.obstacle);
        whole[each.is_probe ? "probes" : "functions"].push_back(std::move(entry));
    }
    return whole.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace

int run_probes(Arguments arguments) {
    injection::ListingRequest request;
    Words files;
    std::optional<uint64_t> process;
    bool without_functions = false;
    bool is_json = false;
    Options options("probes", "List the USDT probes and the functions that --probe and --call can record.",
                    "  furrow probes ./server\n  furrow probes --no-functions --json ./server");
    options.operands("FILE", files, "A program or a library");
    options.number(
        "--pid", "PID", process,
        [](std::string_view word, std::string_view option) {
            return text::parse_count(word, option, INT32_MAX);
        },
        "All that this process has loaded");
    options.flag("--no-functions", without_functions, "List only the probes");
    options.flag("--skipped", request.only_skipped, "List only what cannot be recorded");
    options.flag("--json", is_json, "Print JSON");
    options.parse(arguments);

    if (files.empty() && process.value_or(0) == 0)
        throw UsageError("name a program or a library, or a process with --pid");
    for (const std::string& file : files) {
        std::error_code ignored;
        request.files.push_back(std::filesystem::exists(file, ignored) || file.find('/') != file.npos
                                    ? std::filesystem::path(file)
                                    : os::find_program(file));
    }
    request.process = static_cast<pid_t>(process.value_or(0));
    request.has_functions = !without_functions;
    const std::vector<injection::Listed> listing = injection::list_traceable(request);
    io::Output output(std::nullopt);
    output.write_through(is_json ? as_json(listing) : as_text(listing));
    if (listing.empty() && !request.only_skipped)
        print_note(without_functions
                       ? "there are no probes"
                       : "there are no probes, and no function has a name; install the debug file");
    return 0;
}

}  // namespace furrow::cli
