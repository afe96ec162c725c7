#pragma once

#include <fmt/core.h>

#include "report/text/columns.hpp"
#include "text/quantity.hpp"

// The text layout of each analysis, in the file of its subject. The row is that of analysis::Section::result.
namespace furrow::report {

void print_memory(Printer& printer, const Row& memory);
void print_functions(Printer& printer, const Row& functions);
void print_locks(Printer& printer, const Row& locks);
void print_ranges(Printer& printer, const Row& ranges);
void print_cpu(Printer& printer, const Row& cpu);
void print_events(Printer& printer, const Row& events);

/// By analysis::Subject.
constexpr std::array section_printers{print_memory, print_functions, print_locks,
                                      print_ranges, print_cpu,       print_events};

}  // namespace furrow::report
