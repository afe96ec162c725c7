#include "report/text/call_tree.hpp"
#include "report/text/causes.hpp"
#include "report/text/sections.hpp"
#include "text/quantity.hpp"

namespace furrow::report {
namespace {

void print_cpu_totals(Printer& printer, const Row& cpu) {
    const uint64_t running = cpu.number("running_ns");
    const uint64_t sampled = cpu.number("sampled_ns");
    const uint64_t samples = cpu.number("samples");
    printer.line({"  " + text::count_of(cpu.table("threads").size(), "thread") + " ran for ",
                  {printer.duration(running != 0 ? running : sampled), Tone::strong},
                  "; " + text::count_of(samples, "sample") + " stand for " + printer.duration(sampled)});
    if (running > sampled + sampled / 10 && !cpu.get<bool>("from_timers"))
        printer.paragraph(
            "The rest was in threads too short for a sample, or in the kernel, of which only root gets "
            "samples.");
    if (samples < 100)
        printer.paragraph(std::string("That is too few samples to rank functions by. ") +
                          (cpu.get<bool>("from_timers")
                               ? "Record for longer. Timers miss a program that is static, has lost "
                                 "LD_PRELOAD or uses SIGURG, as Go does."
                               : "Record for longer, or raise the rate of --profile."));
    if (const uint64_t cut = cpu.number("cut_stacks"); cut > samples / 20)
        printer.paragraph(percent(cut, samples) +
                          " of the stacks end early, so the total times of outer functions are too low.");
}

void print_thread_states(Printer& printer, const Table& threads) {
    const auto time = [&printer](const char* title, std::string_view key) {
        return Column(title, Heading::number, [&printer, key](const Row& row) {
            return row.number(key) == 0 ? "" : printer.duration(row.number(key));
        });
    };
    const auto name = [](const Row& row) { return name_of(*row.get<const analysis::Thread*>("thread")); };
    printer.heading("Threads");
    print_table(printer, threads, 10, "thread",
                {time("Running", "running_ns").strong(), time("Preempted", "preempted_ns"),
                 time("Locks", "lock_ns"), time("I/O", "io_ns"), time("Sleep", "sleep_ns"),
                 time("Other", "other_ns"), Column("Thread", Heading::name, name)});
}

void print_off_cpu(Printer& printer, const Table& causes) {
    const auto callers = [&printer](const Row& cause) {
        auto stack = cause.get<symbols::Frames>("stack");
        stack.erase(stack.begin(), std::ranges::find(stack, cause.frame("place")));
        const symbols::Frames frames = symbols::callers_in(stack);
        std::string text;
        for (size_t place = 0; place < std::min<size_t>(frames.size(), 3); ++place)
            text += (place == 0 ? "" : " < ") + printer.function(frames[place]);
        return text;
    };
    printer.heading("Off the CPU", "of all threads, idle ones too");
    print_table(printer, causes, 10, "cause",
                {Column("Time", "ns").strong(), Column("Times", "count").optional(),
                 Column("Cause", Heading::name,
                        [&printer](const Row& cause) { return description_of(printer, cause); }),
                 Column("Called from", Heading::name, callers).in(Tone::faint).optional()});
}

}  // namespace

void print_cpu(Printer& printer, const Row& cpu) {
    const uint64_t whole = cpu.number("sampled_ns");
    printer.title("CPU");
    print_cpu_totals(printer, cpu);
    const auto print_shares = [&](const char* title, std::string_view key, size_t rows,
                                  std::string_view noun) {
        const Table table = cpu.table(key);
        if (table.empty() || table[0].number("self_ns") == 0) return;
        printer.heading(title);
        // The call tree has those that only call others.
        while (rows > table.size() || table[rows - 1].number("self_ns") == 0) --rows;
        print_table(printer, table, rows, noun,
                    {Column("Self", "self_ns").strong(),
                     Column::share("self_ns", whole),
                     {"Total", "total_ns"},
                     Column("Function", Heading::name,
                            [&](const Row& row) { return printer.function(row.frame("function")); })
                         .strong(),
                     Column::source("Source", Heading::name, "function")});
    };
    print_shares("By function", "functions", 15, "function");
    print_shares("By line", "lines", 10, "line");
    if (whole != 0) print_call_tree(printer, cpu.table("tree"), whole, "Samples", "samples");
    if (!cpu.table("threads").empty()) print_thread_states(printer, cpu.table("threads"));
    if (!cpu.table("off_cpu").empty()) print_off_cpu(printer, cpu.table("off_cpu"));
}

}  // namespace furrow::report
