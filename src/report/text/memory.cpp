#include "report/text/sections.hpp"

namespace furrow::report {
namespace {

using analysis::MemoryReport;
using text::count_of;
using text::format_count;
using text::format_size;

/// The outermost library function, which is what the user's line has called.
std::string way_of(const Printer& printer, const MemoryReport::Group& group) {
    return group.library_frames.empty() ? "" : "in " + printer.function(group.library_frames.back());
}

void add_leaks(Printer& printer, const MemoryReport& memory) {
    const auto kept = std::ranges::find(memory.leaks, true, &MemoryReport::Group::is_runtime);
    const size_t count =
        printer.shows_all() ? memory.leaks.size() : static_cast<size_t>(kept - memory.leaks.begin());
    const size_t shown = printer.shown(count, 10);
    printer.heading("Leaks", count == 0 ? "none" : "blocks that were never freed, by stack");
    std::vector<Row> rows;
    for (const MemoryReport::Group& leak : std::span(memory.leaks).first(shown)) {
        const auto name = [&](const symbols::Frame* frame) {
            return printer.function(frame) + (frame->is_inlined ? " (inlined)" : "");
        };
        const symbols::Frame* const first = leak.stack.empty() ? nullptr : leak.stack[0];
        std::string remark = leak.is_runtime ? "kept by the runtime" : way_of(printer, leak);
        if (printer.report().pass->processes().size() > 1)
            remark += (remark.empty() ? "" : ", ") + analysis::name_with_id(leak.processes);
        rows.push_back({{format_size(leak.bytes), Tone::alarm},
                        format_count(leak.blocks),
                        {first == nullptr ? "(no stack recorded)" : name(first), Tone::strong},
                        place_of(first),
                        {remark, Tone::faint}});
        const symbols::Frames callers = printer.shows_all() && first != nullptr
                                            ? symbols::Frames(leak.stack.begin() + 1, leak.stack.end())
                                            : symbols::callers_in(leak.stack);
        const size_t deepest = printer.shows_all() ? callers.size() : std::min<size_t>(callers.size(), 5);
        for (const symbols::Frame* caller : std::span(callers).first(deepest))
            rows.push_back({"", "", printer.glyph(" ↑ ", " ^ ") + name(caller), place_of(caller)});
        if (callers.size() > deepest)
            rows.push_back(
                {"", "", {"   and " + count_of(callers.size() - deepest, "more caller"), Tone::faint}});
    }
    if (!rows.empty())
        printer.table({{"Bytes"},
                       {"Blocks"},
                       {"Allocated by", Column::name},
                       {"Source", Column::text},
                       optional("", Column::name)},
                      rows);
    printer.rest(count, shown, "stack");
    if (kept == memory.leaks.end() || printer.shows_all()) return;
    MemoryReport::Group sum;
    for (auto leak = kept; leak != memory.leaks.end(); ++leak) {
        sum.bytes += leak->bytes;
        sum.blocks += leak->blocks;
    }
    printer.paragraph(fmt::format("The runtime libraries keep another {} in {} for themselves.",
                                  format_size(sum.bytes), count_of(sum.blocks, "block")));
}

void add_peak_holders(Printer& printer, const MemoryReport& memory) {
    printer.heading("At the peak", "who held the " + format_size(memory.total.peak_bytes));
    std::vector<Row> rows;
    for (const MemoryReport::Group& group :
         std::span(memory.peak_holders).first(printer.shown(memory.peak_holders.size(), 5))) {
        const symbols::Frame* const frame = group.stack.empty() ? nullptr : group.stack[0];
        const symbols::Frames callers = symbols::callers_in(group.stack);
        rows.push_back({{format_size(group.bytes), Tone::strong},
                        percent(group.bytes, memory.total.peak_bytes),
                        printer.bar(group.bytes, memory.total.peak_bytes),
                        format_count(group.blocks),
                        printer.function(frame),
                        place_of(frame),
                        {callers.empty() ? "" : "from " + printer.function(callers[0]), Tone::faint}});
    }
    printer.table({{"Bytes"},
                   {"Share"},
                   optional("", Column::text),
                   {"Blocks"},
                   {"Allocated by", Column::name},
                   {"Source", Column::text},
                   optional("", Column::name)},
                  rows);
}

void add_sites(Printer& printer, const MemoryReport& memory) {
    printer.heading("Busiest call sites");
    const size_t shown = printer.shown(memory.sites.size(), 10);
    std::vector<Row> rows;
    for (const MemoryReport::Site& site : std::span(memory.sites).first(shown)) {
        rows.push_back({{format_count(site.allocations), Tone::strong},
                        printer.bar(site.allocations, memory.total.allocations),
                        format_size(site.bytes),
                        format_size(site.bytes / site.allocations),
                        printer.function(site.frame),
                        place_of(site.frame)});
    }
    printer.table({{"Allocations"},
                   optional("", Column::text),
                   {"Bytes"},
                   optional("Mean"),
                   {"Function", Column::name},
                   {"Source", Column::text}},
                  rows);
    printer.rest(memory.sites.size(), shown, "site");
}

template <typename Owners>
void add_owners(Printer& printer, const Owners& owners, const std::string& heading,
                const std::string& column) {
    printer.heading(heading);
    const size_t shown = printer.shown(owners.size(), 8);
    std::vector<Row> rows;
    for (const auto& [owner, use] : std::span(owners).first(shown)) {
        rows.push_back({name_of(*owner),
                        {format_size(use.peak_bytes), Tone::strong},
                        format_size(use.bytes_at_peak),
                        format_size(use.live.value()),
                        format_count(use.allocations),
                        printer.sparkline(use.live.highest_values(), 20)});
    }
    printer.table({{column, Column::name},
                   {"Own peak"},
                   {"At the peak"},
                   {"At the end"},
                   {"Allocations"},
                   optional("Over time", Column::text)},
                  rows);
    printer.rest(owners.size(), shown, "row");
}

}  // namespace

void add_section(Printer& printer, const MemoryReport& memory) {
    const MemoryReport::Use& total = memory.total;
    printer.title("Memory");
    printer.table(
        {{"", Column::text}, {""}, {"", Column::text}},
        {{"Allocated",
          {format_size(total.allocated_bytes), Tone::strong},
          fmt::format("in {}, with {}", count_of(total.allocations, "allocation"),
                      count_of(memory.frees, "free"))},
         {"Peak", {format_size(total.peak_bytes), Tone::strong}, "at " + printer.offset(total.peak_time)},
         {"Never freed",
          {format_size(total.live.value()), Tone::strong},
          "in " + count_of(memory.live_blocks, "block")}});
    std::string notes;
    const auto note = [&](uint64_t count, std::string_view noun, std::string_view rest) {
        if (count > 0)
            notes += (notes.empty() ? "Not counted: " : "; ") + count_of(count, noun) + std::string(rest);
    };
    note(memory.anomalies.unknown_frees, "free", " of blocks whose allocation is not in the trace");
    note(memory.anomalies.inherited_frees, "free", " of blocks inherited through fork()");
    note(memory.anomalies.failed_allocations, "failed allocation", "");
    if (!notes.empty()) printer.paragraph(notes + ".");
    if (total.allocations == 0) return;
    printer.line();
    printer.chart(total.live.highest_values(), format_size(total.peak_bytes));

    add_leaks(printer, memory);
    if (memory.sites.size() == 1 && memory.sites[0].frame == nullptr) {
        printer.paragraph(
            "The trace has no stacks. 'furrow record --memory' records them; with LTTng, the ip context "
            "gives the allocator's caller.");
    } else {
        add_peak_holders(printer, memory);
        add_sites(printer, memory);
    }
    if (memory.processes.size() > 1) add_owners(printer, memory.processes, "By process", "Process");
    if (memory.threads.size() > memory.processes.size())
        add_owners(printer, memory.threads, "By allocating thread", "Thread");
}

}  // namespace furrow::report
