#include "report/sections.hpp"

namespace furrow::report {
namespace {

using analysis::LockReport;
using text::count_of;
using text::format_count;

std::string lock_name(const LockReport::Mutex& mutex) {
    return mutex.name.empty() ? fmt::format("{:#x}", mutex.address) : mutex.name;
}

Row figures_of(const Sheet& sheet, const LockReport::Use& use, std::initializer_list<Piece> names) {
    Row row{{sheet.duration(use.wait_time), Tone::strong},
            sheet.duration(use.longest_wait),
            sheet.duration(use.hold_time),
            sheet.duration(use.longest_hold),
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

void add_blockages(Sheet& sheet, const LockReport& profile) {
    sheet.heading("Still waiting at the end", "as in a deadlock");
    const size_t shown = sheet.shown(profile.blockages.size(), 10);
    std::vector<Row> rows;
    for (const LockReport::Blockage& blockage : std::span(profile.blockages).first(shown)) {
        rows.push_back({{name_of(*blockage.thread), Tone::alarm},
                        sheet.offset(blockage.since),
                        place_of(blockage.site),
                        lock_name(profile.locks[blockage.lock]),
                        blockage.holder == nullptr ? "" : name_of(*blockage.holder),
                        place_of(blockage.holder_site)});
    }
    sheet.table({{"Thread", Column::name},
                 {"Since"},
                 {"At", Column::text},
                 {"For", Column::name},
                 {"Held by", Column::name},
                 {"Locked at", Column::text}},
                rows);
    sheet.rest(profile.blockages.size(), shown, "thread");
}

}  // namespace

void add_section(Sheet& sheet, const LockReport& profile) {
    sheet.title("Locks");
    sheet.line({"  ",
                {count_of(profile.total.acquisitions, "acquisition"), Tone::strong},
                fmt::format(" of {}, {} contended; threads waited ", count_of(profile.locks.size(), "lock"),
                            format_count(profile.total.contentions)),
                {sheet.duration(profile.total.wait_time), Tone::strong}});
    if (!profile.blockages.empty()) add_blockages(sheet, profile);

    sheet.heading("By lock");
    const bool names_processes = sheet.report().walk->processes().size() > 1;
    size_t shown = sheet.shown(profile.locks.size(), 10);
    std::vector<Row> rows;
    for (const LockReport::Mutex& mutex : std::span(profile.locks).first(shown)) {
        rows.push_back(figures_of(sheet, mutex.use,
                                  {{lock_name(mutex), Tone::strong},
                                   place_of(mutex.sites[0].frame),
                                   {names_processes ? name_of(*mutex.process) : "", Tone::faint}}));
    }
    sheet.table(columns_with(
                    {{"Lock", Column::name}, {"Mostly at", Column::name}, optional("Process", Column::name)}),
                rows);
    sheet.rest(profile.locks.size(), shown, "lock");

    if (profile.sites.size() == 1 && profile.sites[0].frame == nullptr)
        return sheet.paragraph(
            "'furrow record --locks' records call sites; with LTTng, the ip context gives them.");
    sheet.heading("By call site");
    shown = sheet.shown(profile.sites.size(), 10);
    rows.clear();
    for (const LockReport::Site& site : std::span(profile.sites).first(shown))
        rows.push_back(
            figures_of(sheet, site.use, {{sheet.function(site.frame), Tone::strong}, place_of(site.frame)}));
    sheet.table(columns_with({{"Function", Column::name}, {"Source", Column::name}}), rows);
    sheet.rest(profile.sites.size(), shown, "site");
}

}  // namespace furrow::report
