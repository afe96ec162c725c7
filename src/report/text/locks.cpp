#include "report/text/sections.hpp"

namespace furrow::report {
namespace {

std::string lock_name(const Row& lock) {
    const analysis::Value name = lock["name"];
    return std::holds_alternative<std::string>(name) ? std::get<std::string>(name)
                                                     : fmt::format("{:#x}", lock.number("address"));
}

std::vector<Column> lock_figures_and(std::initializer_list<Column> names) {
    std::vector<Column> columns{Column("Waited", "wait_ns").strong(),
                                Column("Longest", "max_wait_ns").optional(),
                                {"Held", "hold_ns"},
                                Column("Longest", "max_hold_ns").optional(),
                                {"Acquired", "acquisitions"},
                                {"Contended", "contentions"},
                                Column::rare_count("Failed", "failures")};
    columns.insert(columns.end(), names);
    return columns;
}

void print_conditions(Printer& printer, const Table& conditions) {
    if (conditions.empty()) return;
    printer.heading("Waits for a signal", "on condition variables and such semaphores; not counted above");
    print_table(printer, conditions, 10, "row",
                {Column("Waited", "wait_ns").strong(),
                 Column("Longest", "max_wait_ns").optional(),
                 {"Waits", "waits"},
                 Column::rare_count("Timed out", "timeouts"),
                 Column("On", Heading::name, lock_name).strong(),
                 Column::source("Mostly at", Heading::name, "main_site")});
}

}  // namespace

void print_locks(Printer& printer, const Row& locks) {
    printer.title("Locks");
    printer.line({"  ",
                  {text::count_of(locks.number("acquisitions"), "acquisition"), Tone::strong},
                  fmt::format(" of {}, {} contended; threads waited ",
                              text::count_of(locks.table("held_locks").size(), "lock"),
                              text::format_count(locks.number("contentions"))),
                  {printer.duration(locks.number("wait_ns")), Tone::strong}});
    if (locks.table("held_locks").empty()) return print_conditions(printer, locks.table("idle_waits"));
    if (const Table blocked = locks.table("still_waiting"); !blocked.empty()) {
        printer.heading("Still waiting at the end", "as in a deadlock");
        print_table(printer, blocked, 10, "thread",
                    {Column("Thread", "thread").in(Tone::alarm),
                     {"Since", "since_ns"},
                     Column::source("At", Heading::plain, "site"),
                     {"For", Heading::name, [](const Row& row) { return lock_name(row.table("lock")[0]); }},
                     {"Held by", "holder"},
                     Column::source("Locked at", Heading::plain, "holder_site")});
    }

    printer.heading("By lock");
    std::vector<Column> columns = lock_figures_and({Column("Lock", Heading::name, lock_name).strong()});
    if (locks.get<bool>("has_other_kinds"))
        columns.emplace_back("Kind", Heading::plain, [](const Row& lock) { return lock.text("full_kind"); });
    columns.push_back(Column::source("Mostly at", Heading::name, "main_site"));
    if (printer.report().pass->processes().size() > 1)
        columns.push_back(Column("Process", "process").in(Tone::faint).optional());
    print_table(printer, locks.table("held_locks"), 10, "lock", columns);

    const Table sites = locks.table("sites");
    if (sites.size() == 1 && sites[0].frame("function") == nullptr)
        return printer.paragraph(
            "'furrow record --locks' records call sites; with LTTng, the ip context gives them.");
    printer.heading("By call site");
    print_table(printer, sites, 10, "site",
                lock_figures_and({Column("Function", "function").strong(),
                                  Column::source("Source", Heading::name, "function")}));
    print_conditions(printer, locks.table("idle_waits"));
}

}  // namespace furrow::report
