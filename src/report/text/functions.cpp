#include "report/text/call_tree.hpp"
#include "report/text/sections.hpp"
#include "text/quantity.hpp"

namespace furrow::report {

void print_functions(Printer& printer, const Row& functions) {
    const Table list = functions.table("functions");
    const uint64_t total_time = functions.number("total_ns");
    printer.title("Functions");
    printer.line({"  ",
                  {text::count_of(functions.number("calls"), "call"), Tone::strong},
                  " of " + text::count_of(list.size(), "function") + " took ",
                  {printer.duration(total_time), Tone::strong}});
    const auto note = [&](std::string_view key, std::string_view noun, const char* rest) {
        if (const uint64_t count = functions.number(key); count > 0)
            printer.paragraph(text::count_of(count, noun) + rest);
    };
    note("open_at_start", "call", " began before the trace: timed from the thread's first event.");
    note("open_at_end", "call", " had not returned by the end: timed up to the process's last event.");
    note("unwound_calls", "call", " had no exit, as after longjmp() or an exception.");
    note("unmatched_exits", "exit", " matched no call.");
    if (list.empty()) return;
    printer.heading("By self time");
    print_table(printer, list, 20, "function",
                {Column("Self", "self_ns").strong(),
                 Column::share("self_ns", total_time).optional(),
                 {"Total", "total_ns"},
                 {"Calls", "calls"},
                 {"p50", "p50_ns"},
                 {"p99", "p99_ns"},
                 Column("Max", "max_ns").optional(),
                 Column("Function", "function").strong(),
                 Column::source("Source", Heading::name, "function").optional()});
    print_call_tree(printer, functions.table("tree"), total_time, "Calls", "calls");
}

}  // namespace furrow::report
