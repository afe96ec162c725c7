#include <fmt/core.h>
#include <sys/resource.h>

#include <sys/stat.h>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/symbol_options.hpp"
#include "cli/trace_operands.hpp"
#include "pack/packing.hpp"
#include "pack/tidying.hpp"
#include "pack/unpacking.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {

int run_pack(Arguments arguments) {
    pack::PackRequest request;
    Words traces;
    SymbolOptions symbols;
    Options options(
        "pack",
        "Put a trace and the symbols of its addresses into one small file, which every command reads.",
        "  furrow pack -o shop.furrow\n"
        "  furrow report shop.furrow");
    options.operands("TRACE", traces, trace_operand_help);
    options.value("-o,--output", "FILE", request.output,
                  "Write to this file, such as shop.furrow; - is standard output");
    symbols.add_to(options);
    options.parse(arguments);
    if (!request.output) throw UsageError("say where to write with -o NAME.furrow");
    if (request.output == "-") request.output.reset();
    request.search = symbols.search();
    request.paths = trace_paths(traces);

    const pack::Packed packed = pack::pack(request, {print_warning, print_error});
    std::string summary =
        fmt::format("packed {} from {} into {}", text::count_of(packed.events, "event"),
                    text::format_size(packed.original_size), text::format_size(packed.size));
    if (packed.events != 0)
        summary += fmt::format(", {:.2f} bytes each", double(packed.size) / double(packed.events));
    print_note(summary + (packed.is_damaged ? "; the damage is packed as it is" : ""));
    return packed.is_damaged ? 1 : 0;
}

int run_unpack(Arguments arguments) {
    std::optional<std::string> file, folder;
    Options options("unpack", "Make a packed trace a folder again, for other readers of CTF.",
                    "  furrow pack -o order.furrow\n"
                    "  furrow unpack -o order order.furrow");
    options.operand("FILE", file, "A packed trace");
    options.value("-o,--output", "DIR", folder, "Make this folder, which must be new or empty");
    options.parse(arguments);
    if (!file) throw UsageError("name the packed trace");
    if (!folder) throw UsageError("say which folder to make with -o DIR");
    print_note("unpacked " + text::format_size(pack::unpack(*file, *folder)) + " into " + *folder);
    return 0;
}

/// The collector starts it, with a folder of chunks and the three members of an ArchivePolicy.
int run_tidy_archives(Arguments arguments) {
    if (arguments.size() != 4) throw UsageError("this command is for the collector");
    setpriority(PRIO_PROCESS, 0, 10);
    // A chunk of root's holds the events of all users.
    umask(geteuid() == 0 ? 077 : 007);
    const session::ArchivePolicy policy{text::parse_count(arguments[1], "the count"),
                                        text::parse_count(arguments[2], "the size"), arguments[3] == "1"};
    return pack::tidy_archives(arguments[0], policy, {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
