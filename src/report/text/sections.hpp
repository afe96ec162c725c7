#pragma once

#include <fmt/core.h>

#include <cmath>

#include "analysis/model/names.hpp"
#include "report/text/printer.hpp"
#include "symbols/names.hpp"
#include "text/quantity.hpp"

// Each part of a report as tables, in the file of its subject; and the cells that they share.
namespace furrow::report {

void add_section(Printer& printer, const analysis::MemoryReport& memory);
void add_section(Printer& printer, const analysis::FunctionReport& profile);
void add_section(Printer& printer, const analysis::LockReport& profile);
void add_section(Printer& printer, const analysis::RangeReport& profile,
                 std::span<const std::filesystem::path> traces);
void add_section(Printer& printer, const analysis::EventReport& profile);

/// "shop.cpp:12", or else the binary of a function that has a name.
inline Piece place_of(const symbols::Frame* frame) {
    if (frame == nullptr || (frame->file.empty() && frame->function.empty())) return {};
    if (frame->file.empty()) return {std::string(symbols::base_name(frame->binary)), Tone::faint};
    return {fmt::format("{}:{}", symbols::base_name(frame->file), frame->line),
            frame->author == symbols::Author::user ? Tone::accent : Tone::faint};
}

inline std::string percent(uint64_t part, uint64_t whole) {
    return whole == 0 ? ""
                      : fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

/// Empty for zero, so that a column without any is left out.
inline std::string count_or_nothing(uint64_t count) { return count == 0 ? "" : text::format_count(count); }

inline std::string name_of(const analysis::Process& process) { return analysis::name_with_id(process); }

/// "shop 4711/4712", or "shop 4711" for the first thread.
inline std::string name_of(const analysis::Thread& thread) {
    const analysis::Process& process = *thread.process;
    if (!thread.tid || thread.tid == process.pid) return name_of(process);
    if (!process.pid) return analysis::name_with_id(thread);
    return name_of(process) + "/" + std::to_string(*thread.tid) +
           (thread.name.empty() || thread.name == process.name ? "" : " " + thread.name);
}

}  // namespace furrow::report
