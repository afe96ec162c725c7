#include "report/text/sections.hpp"

namespace furrow::report {
namespace {

using analysis::LockReport;
using text::count_of;
using text::format_count;

std::string lock_name(const LockReport::Mutex& mutex) {
    return mutex.name.empty() ? fmt::format("{:#x}", mutex.address) : mutex.name;
}

Row figures_of(const Printer& printer, const LockReport::Use& use, std::initializer_list<Piece> names) {
    Row row{{printer.duration(use.wait_time), Tone::strong},
            printer.duration(use.longest_wait),
            printer.duration(use.hold_time),
            printer.duration(use.longest_hold),
            format_count(use.acquisitions),
            format_count(use.contentions),
            count_or_nothing(use.failures)};
    row.insert(row.end(), names);
    return row;
}

std::vector<Column> columns_with(std::initializer_list<Column> names) {
    std::vector<Column> columns{{"Waited"},   optional("Longest"), {"Held"},  optional("Longest"),
                                {"Acquired"}, {"Contended"},       {"Failed"}};
    columns.insert(columns.end(), names);
    return columns;
}

void add_blocked_threads(Printer& printer, const LockReport& profile) {
    printer.heading("Still waiting at the end", "as in a deadlock");
    const size_t shown = printer.shown(profile.blocked_threads.size(), 10);
    std::vector<Row> rows;
    for (const LockReport::BlockedThread& blocked : std::span(profile.blocked_threads).first(shown)) {
        rows.push_back({{name_of(*blocked.thread), Tone::alarm},
                        printer.offset(blocked.since),
                        place_of(blocked.site),
                        lock_name(profile.locks[blocked.lock]),
                        blocked.holder == nullptr ? "" : name_of(*blocked.holder),
                        place_of(blocked.holder_site)});
    }
    printer.table({{"Thread", Column::name},
                   {"Since"},
                   {"At", Column::text},
                   {"For", Column::name},
                   {"Held by", Column::name},
                   {"Locked at", Column::text}},
                  rows);
    printer.rest(profile.blocked_threads.size(), shown, "thread");
}

}  // namespace

void add_section(Printer& printer, const LockReport& profile) {
    printer.title("Locks");
    printer.line({"  ",
                  {count_of(profile.total.acquisitions, "acquisition"), Tone::strong},
                  fmt::format(" of {}, {} contended; threads waited ", count_of(profile.locks.size(), "lock"),
                              format_count(profile.total.contentions)),
                  {printer.duration(profile.total.wait_time), Tone::strong}});
    if (!profile.blocked_threads.empty()) add_blocked_threads(printer, profile);

    printer.heading("By lock");
    const bool names_processes = printer.report().pass->processes().size() > 1;
    size_t shown = printer.shown(profile.locks.size(), 10);
    std::vector<Row> rows;
    for (const LockReport::Mutex& mutex : std::span(profile.locks).first(shown)) {
        rows.push_back(figures_of(printer, mutex.use,
                                  {{lock_name(mutex), Tone::strong},
                                   place_of(mutex.sites[0].frame),
                                   {names_processes ? name_of(*mutex.process) : "", Tone::faint}}));
    }
    printer.table(
        columns_with(
            {{"Lock", Column::name}, {"Mostly at", Column::name}, optional("Process", Column::name)}),
        rows);
    printer.rest(profile.locks.size(), shown, "lock");

    if (profile.sites.size() == 1 && profile.sites[0].frame == nullptr)
        return printer.paragraph(
            "'furrow record --locks' records call sites; with LTTng, the ip context gives them.");
    printer.heading("By call site");
    shown = printer.shown(profile.sites.size(), 10);
    rows.clear();
    for (const LockReport::Site& site : std::span(profile.sites).first(shown))
        rows.push_back(figures_of(printer, site.use,
                                  {{printer.function(site.frame), Tone::strong}, place_of(site.frame)}));
    printer.table(columns_with({{"Function", Column::name}, {"Source", Column::name}}), rows);
    printer.rest(profile.sites.size(), shown, "site");
}

}  // namespace furrow::report
