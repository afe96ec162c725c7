#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/trace_operands.hpp"
#include "export/overview.hpp"

namespace furrow::cli {

int run_info(Arguments arguments) {
    exports::OverviewRequest request;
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
    return exports::print_overview(request, {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
