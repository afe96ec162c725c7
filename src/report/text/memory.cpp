#include "analysis/profiles/stack_groups.hpp"
#include "report/text/sections.hpp"
#include "text/printable.hpp"

namespace furrow::report {
namespace {

using shm::Verdict;
using text::count_of;
using text::format_size;

bool is_sampled(const Printer& printer) { return printer.report().pass->heap().sampling_interval() != 0; }

/// Adds a line for the group, and one for each of its callers. `owners` may be empty.
void add_stack(const Printer& printer, const Row& group, Tone tone, const std::string& owners,
               std::vector<Line>& lines) {
    const auto name = [&](const symbols::Frame* frame) {
        return printer.function(frame) + (frame->is_inlined ? " (inlined)" : "");
    };
    const symbols::Frame* const first = group.frame("function");
    const symbols::Frame* const library = group.frame("library_function");
    std::string remark = group.get<bool>("kept_by_runtime") ? "kept by the runtime"
                         : library != nullptr               ? "in " + printer.function(library)
                                                            : "";
    if (!owners.empty()) remark += (remark.empty() ? "" : ", ") + owners;
    lines.push_back({{format_size(group.number("bytes")), tone},
                     text::format_count(group.number("blocks")),
                     {first == nullptr ? "(no stack recorded)" : name(first), Tone::strong},
                     source_of(first),
                     {remark, Tone::faint}});

    const auto stack = group.get<symbols::Frames>("stack");
    const symbols::Frames callers = printer.shows_all() && first != nullptr
                                        ? symbols::Frames(stack.begin() + 1, stack.end())
                                        : symbols::callers_in(stack);
    const size_t shown =
        printer.shows_all() ? callers.size() : std::min(callers.size(), analysis::shown_of_leak.callers);
    for (const symbols::Frame* caller : std::span(callers).first(shown))
        lines.push_back({"", "", printer.glyph(" ↑ ", " ^ ") + name(caller), source_of(caller)});
    if (const uint64_t stacks = group.number("stack_count"); stacks > 1)
        lines.push_back(
            {"", "", {"   in " + count_of(stacks, "stack") + " that differ further out", Tone::faint}});
    else if (callers.size() > shown)
        lines.push_back({"", "", {"   and " + count_of(callers.size() - shown, "more caller"), Tone::faint}});
}

void print_stacks(Printer& printer, const char* count_title, const char* function_title,
                  const std::vector<Line>& lines) {
    if (lines.empty()) return;
    printer.table({{"Bytes"},
                   {count_title},
                   {function_title, Heading::name},
                   {"Source", Heading::plain},
                   {"", Heading::name, true}},
                  lines);
}

/// Prints the groups of one verdict, if there are any or if the heading `is_needed` anyway.
void print_left_blocks(Printer& printer, const Row& memory, Verdict verdict, const std::string& heading,
                       const std::string& explanation, bool is_needed = false) {
    const Table groups =
        memory.table("by_verdict")[size_t(verdict)].table(printer.shows_all() ? "groups" : "brief_groups");
    if (groups.empty() && !is_needed) return;
    printer.heading(heading, !groups.empty()       ? explanation
                             : is_sampled(printer) ? "none among the samples"
                                                   : "none");
    const size_t shown =
        printer.shown(groups.size(), verdict == Verdict::lost || verdict == Verdict::unchecked ? 10 : 3);
    const Tone tone = verdict < Verdict::reachable ? Tone::alarm : Tone::strong;
    const bool has_processes = printer.report().pass->processes().size() > 1;
    std::vector<Line> lines;
    for (size_t index = 0; index < shown; ++index) {
        const Row group = groups[index];
        add_stack(printer, group, tone, has_processes ? group.text("owners") : "", lines);
        if (const uint64_t held = group.number("held_blocks"); held > 0)
            lines.push_back({{"+" + format_size(group.number("held_bytes")), tone},
                             "+" + text::format_count(held),
                             {"   lost indirectly with these", Tone::faint}});
    }
    print_stacks(printer, "Blocks", "Allocated by", lines);
    printer.rest(groups.size(), shown, "stack");
}

void print_obstacles(Printer& printer, const Row& memory) {
    const Table obstacles = memory.table("unchecked_because");
    const bool has_processes = printer.report().pass->processes().size() > 1;
    for (size_t index = 0; index < obstacles.size(); ++index)
        printer.paragraph(fmt::format("No verdict on whether {} are lost or still reachable: {}.",
                                      has_processes ? "those of " + obstacles[index].text("owners") : "these",
                                      obstacles[index].text("reason")));
}

void print_suppressions(Printer& printer, const Row& memory) {
    const Table suppressions = memory.table("suppressions");
    if (suppressions.empty()) return;
    std::vector<Line> lines;
    for (size_t index = 0; index < suppressions.size(); ++index) {
        if (const Row row = suppressions[index]; row.number("blocks") > 0 || printer.shows_all())
            lines.push_back({format_size(row.number("bytes")), text::format_count(row.number("blocks")),
                             text::printable(row.text("pattern"))});
    }
    printer.heading("Suppressions", lines.empty() ? "none has matched" : "what each has set aside");
    if (!lines.empty()) printer.table({{"Bytes"}, {"Blocks"}, {"Pattern", Heading::name}}, lines);
}

void print_leaks(Printer& printer, const Row& memory) {
    const bool is_checked = memory.get<bool>("checked_at_exit");
    print_left_blocks(printer, memory, Verdict::lost, "Leaks",
                      "lost blocks, which nothing pointed to at exit, by stack", is_checked);
    print_left_blocks(printer, memory, Verdict::indirectly_lost, "Indirectly lost",
                      "only lost blocks lead to these");
    print_left_blocks(printer, memory, Verdict::possibly_lost, "Possibly lost",
                      "only pointers into the middle of a block lead to these");
    const Table parts = memory.table("by_verdict");
    if (printer.report().pass->is_end_cut()) {
        print_left_blocks(printer, memory, Verdict::unchecked, "Live at the end",
                          "blocks that may be freed later, by stack", !is_checked);
    } else {
        print_left_blocks(printer, memory, Verdict::unchecked, is_checked ? "Not checked" : "Leaks",
                          "blocks that were never freed, by stack", !is_checked);
        if (!parts[size_t(Verdict::unchecked)].table("brief_groups").empty())
            print_obstacles(printer, memory);
    }
    print_left_blocks(printer, memory, Verdict::reachable, "Still reachable",
                      "never freed, but the program had a pointer to these at exit");
    if (parts.sum("kept_blocks") > 0 && !printer.shows_all())
        printer.paragraph(fmt::format("The runtime libraries keep another {} in {} for themselves.",
                                      format_size(parts.sum("kept_bytes")),
                                      count_of(parts.sum("kept_blocks"), "block")));
    if (printer.shows_all())
        print_left_blocks(printer, memory, Verdict::suppressed, "Suppressed", "by stack");
    print_suppressions(printer, memory);
}

Column caller_column(const Printer& printer) {
    const auto caller = [&printer](const Row& row) {
        const symbols::Frame* const frame = row.frame("caller");
        return frame != nullptr ? "from " + printer.function(frame) : "";
    };
    return Column("", Heading::name, caller).in(Tone::faint).optional();
}

void print_growth(Printer& printer, const Row& memory) {
    const Table growth = memory.table("growth");
    printer.heading("Growth",
                    growth.empty() ? "none" : "call sites that hold more at the end than at the start");
    if (growth.empty()) return;
    const auto blocks = [](const Row& row) {
        return text::format_count(row.number("start_blocks")) + " to " +
               text::format_count(row.number("end_blocks"));
    };
    print_table(printer, growth, 10, "site",
                {Column("Grew by", "bytes").in(Tone::alarm),
                 {"From", "start_bytes"},
                 {"To", "end_bytes"},
                 Column("Blocks", Heading::number, blocks).optional(),
                 {"Allocated by", "function"},
                 Column::source("Source", Heading::plain, "function"),
                 caller_column(printer)});
}

void print_allocating_code(Printer& printer, const Row& memory) {
    const uint64_t peak = memory.number("peak_bytes");
    const Column source = Column::source("Source", Heading::plain, "function");
    printer.heading("At the peak", "who held the " + format_size(peak));
    print_table(printer, memory.table("brief_peak_holders"), 5, "",
                {Column("Bytes", "bytes").strong(),
                 Column::share("bytes", peak),
                 Column::bar(printer, "bytes", peak).optional(),
                 {"Blocks", "blocks"},
                 {"Allocated by", "function"},
                 source,
                 caller_column(printer)});
    printer.heading("Busiest call sites");
    std::vector<Column> columns{Column("Allocations", "allocations").strong(),
                                Column::bar(printer, "allocations", memory.number("allocations")).optional(),
                                {"Bytes", "bytes"},
                                Column("Mean", "mean_bytes").optional(),
                                {"Function", "function"},
                                source};
    if (!is_sampled(printer))
        columns.insert(columns.begin() + 2, Column("Temporary", "temporary_allocations").optional());
    print_table(printer, memory.table("sites"), 10, "site", columns);
}

void print_mappers(Printer& printer, const Row& memory) {
    const Table mappers = memory.table("mappers");
    if (mappers.empty()) return;
    const uint64_t peak = memory.number("mapped_peak_bytes");
    printer.heading("Mapped beside the heap", "the most that each stack had at once");
    printer.chart(memory.get<std::vector<uint64_t>>("mapped"), format_size(peak));
    const size_t shown = printer.shown(mappers.size(), 5);
    std::vector<Line> lines;
    for (size_t index = 0; index < shown; ++index)
        add_stack(printer, mappers[index], Tone::strong, "", lines);
    print_stacks(printer, "Times", "Mapped by", lines);
    printer.rest(mappers.size(), shown, "stack");
}

void print_owners(Printer& printer, const Table& owners, const std::string& heading, const Column& owner) {
    printer.heading(heading);
    print_table(printer, owners, 8, "row",
                {owner,
                 Column("Own peak", "peak_bytes").strong(),
                 {"At the peak", "bytes_at_peak"},
                 {"At the end", "live_bytes"},
                 {"Allocations", "allocations"},
                 Column("Over time", "heap").optional()});
}

/// The parts of what was never freed.
void add_verdict_totals(const Row& memory, std::vector<Line>& lines) {
    // In the order of Verdict.
    constexpr const char* titles[] = {"lost",        "indirectly lost", "possibly lost",
                                      "not checked", "still reachable", "suppressed"};
    const bool is_checked = memory.get<bool>("checked_at_exit");
    for (size_t index = 0; index < shm::verdict_count; ++index) {
        const auto verdict = Verdict(index);
        const std::string key = shm::verdict_names[index];
        const uint64_t blocks = memory.number(key + "_blocks");
        if (is_checked ? blocks == 0 && verdict != Verdict::lost
                       : blocks == 0 || verdict != Verdict::suppressed)
            continue;
        lines.push_back({std::string("  ") + titles[index],
                         {format_size(memory.number(key + "_bytes")),
                          blocks > 0 && verdict <= Verdict::indirectly_lost ? Tone::alarm : Tone::strong},
                         "in " + count_of(blocks, "block")});
    }
}

void print_memory_totals(Printer& printer, const Row& memory) {
    const auto size = [&](std::string_view key) {
        return Piece(format_size(memory.number(key)), Tone::strong);
    };
    const auto when = [&](std::string_view key) { return "at " + printer.offset(memory.get<int64_t>(key)); };
    std::vector<Line> lines{
        {"Allocated", size("allocated_bytes"),
         fmt::format("in {}, with {}", count_of(memory.number("allocations"), "allocation"),
                     count_of(memory.number("frees"), "free"))},
        {"Peak", size("peak_bytes"), memory.number("allocations") != 0 ? when("peak_time_ns") : ""},
        {printer.report().pass->is_end_cut() ? "At the end" : "Never freed", size("live_bytes"),
         "in " + count_of(memory.number("live_blocks"), "block")}};
    add_verdict_totals(memory, lines);
    if (printer.report().pass->is_start_cut())
        lines.insert(lines.begin(), {"At the start", size("start_bytes"), ""});
    if (memory.number("mapped_peak_bytes") != 0)
        lines.push_back({"Mapped", size("mapped_peak_bytes"),
                         when("mapped_peak_time_ns") + ", with mmap() and brk() beside the heap"});
    if (memory.get<bool>("has_samples"))
        lines.push_back({"Resident", size("resident_peak_bytes"),
                         memory.get<bool>("resident_peak_is_exact")
                             ? "at its peak, without shared memory"
                             : "or more: not every process was sampled at its end"});
    printer.table({{"", Heading::plain}, {""}, {"", Heading::plain}}, lines);
    if (const uint64_t count = is_sampled(printer) ? 0 : memory.number("temporary_allocations"); count > 0)
        printer.paragraph(fmt::format(
            "Temporary: {} ({:.0f}%), each freed before its thread allocated or freed another block.",
            count_of(count, "allocation"), 100 * double(count) / double(memory.number("allocations"))));
    std::string notes;
    const auto note = [&](std::string_view key, std::string_view noun, const char* rest) {
        if (const uint64_t count = memory.number(key); count > 0)
            notes += (notes.empty() ? "Not counted: " : "; ") + count_of(count, noun) + rest;
    };
    note("unknown_frees", "free", " of blocks whose allocation is not in the trace");
    note("inherited_frees", "free", " of blocks inherited through fork()");
    note("failed_allocations", "failed allocation", "");
    if (!notes.empty()) printer.paragraph(notes + ".");
}

}  // namespace

void print_memory(Printer& printer, const Row& memory) {
    printer.title(is_sampled(printer) ? "Memory, estimated from samples" : "Memory");
    print_memory_totals(printer, memory);
    if (memory.number("allocations") + memory.number("start_bytes") == 0)
        return print_mappers(printer, memory);
    printer.line();
    printer.chart(memory.get<std::vector<uint64_t>>("heap"), format_size(memory.number("peak_bytes")));

    if (printer.report().pass->is_start_cut()) print_growth(printer, memory);
    print_leaks(printer, memory);
    if (const Table sites = memory.table("sites");
        sites.size() == 1 && sites[0].frame("function") == nullptr) {
        printer.paragraph(
            "The trace has no stacks. 'furrow record --memory' records them; with LTTng, the ip context "
            "gives the allocator's caller.");
    } else {
        print_allocating_code(printer, memory);
    }
    print_mappers(printer, memory);
    const Table processes = memory.table("processes");
    const Table threads = memory.table("threads");
    if (processes.size() > 1) print_owners(printer, processes, "By process", {"Process", "process"});
    if (threads.size() > processes.size())
        print_owners(printer, threads, "By allocating thread", {"Thread", "thread"});
}

}  // namespace furrow::report
