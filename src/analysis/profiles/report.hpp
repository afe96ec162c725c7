#pragma once

#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {

/// The analyses, in the order in which a report shows them.
enum class Subject : uint8_t { memory, functions, locks, ranges, cpu, events };
inline const std::vector<std::string> subject_names{"memory", "functions", "locks",
                                                    "ranges", "cpu",       "events"};

/// The result of one analysis.
struct Section {
    Subject subject;
    /// Holds the data that `result` reads.
    std::unique_ptr<Profile> profile;
    /// It has one row.
    Table result;
};

/// It points into its Pass, which must outlast it and not run again.
struct Report {
    const Pass* pass = nullptr;
    uint64_t event_count = 0;
    /// Warnings that figures may be wrong, with those about losses first.
    std::vector<std::string> caveats = {};
    std::vector<symbols::Problem> symbol_problems = {};
    /// One for each subject that was asked for and whose events the trace has.
    std::vector<Section> sections = {};

    std::optional<Row> find(Subject subject) const;
};

/// Runs `pass` once, for `others` too. Without a subject it answers whatever the trace can. For a subject
/// whose events the trace lacks, it throws an Error that says what to record.
Report make_report(Pass& pass, std::optional<Subject> subject, const Observers& others = {});

}  // namespace furrow::analysis
