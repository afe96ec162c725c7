#include "view/info.hpp"
#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/trace_operands.hpp"

namespace furrow::cli {

int run_info(Arguments arguments) {
    view::InfoRequest request;
    std::vector<std::string> traces;
    bool is_quick = false;
    Options options("info", "Show a trace's tracer, host, time span, streams, events and losses.",
                    "  furrow info\n  furrow info --quick --json trace");
    options.operands("TRACE", traces, trace_operand_help);
    options.flag("--json", request.as_json, "Print JSON");
    options.flag("--quick", is_quick, "Count nothing; read only the ends of each stream");
    options.parse(arguments);

    request.paths = trace_paths(traces);
    request.counts = !is_quick;
    return view::print_info(request, {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
