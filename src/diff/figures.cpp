#include "diff/figures.hpp"

#include <cmath>

#include "symbols/names.hpp"

namespace furrow::diff {
namespace {

using analysis::Distribution;
using analysis::Row;
using analysis::Subject;
using analysis::Table;

/// The standard errors on either side of a figure.
constexpr double spread = 2.5;
/// Two runs differ by more than their own scatter shows: caches, clock rates and neighbours change.
constexpr double drift = 0.04;
/// With fewer values than this, their scatter says little, and a wider allowance stands in for it.
constexpr uint64_t enough = 8;
constexpr double drift_of_few = 0.12;
/// With fewer, one that was preempted decides the median.
constexpr uint64_t enough_to_outvote = 3;
constexpr double hiccup = 2e6;  // nanoseconds

enum Index : uint8_t {
    median,
    mean,
    tail,
    range_count,
    self_time,
    cpu_time,
    peak,
    leaked,
    allocated,
    allocations,
    lock_wait,
    lock_hold
};

constexpr Measure measures[] = {
    {Subject::ranges, "p50_ns", "p50", Unit::nanoseconds, 1e3, false},
    {Subject::ranges, "mean_ns", "mean", Unit::nanoseconds, 1e3, false},
    {Subject::ranges, "p99_ns", "p99", Unit::nanoseconds, 20e3, false},
    {Subject::ranges, "count", "count", Unit::count, 1, false, false},
    {Subject::functions, "self_ns", "self time", Unit::nanoseconds, 100e3},
    {Subject::cpu, "self_ns", "self time", Unit::nanoseconds, 5e6},
    {Subject::memory, "peak_bytes", "peak", Unit::bytes, 65536},
    {Subject::memory, "leaked_bytes", "never freed", Unit::bytes, 1},
    {Subject::memory, "allocated_bytes", "allocated", Unit::bytes, 8192},
    {Subject::memory, "allocations", "allocations", Unit::count, 20},
    {Subject::locks, "wait_ns", "waited", Unit::nanoseconds, 2e6},
    {Subject::locks, "hold_ns", "held", Unit::nanoseconds, 2e6},
};

Figure around(double value, double share, double more = 0) {
    return {value, std::max(value * (1 - share) - more, 0.0), value * (1 + share) + more};
}

/// The standard error of the mean, as a share of it.
double relative_error(const Distribution& durations) {
    const auto average = static_cast<double>(durations.mean());
    double squares = 0;
    for (const Distribution::Bar& bar : durations.histogram(6))
        squares += static_cast<double>(bar.count) *
                   std::pow(static_cast<double>(bar.min + bar.max) / 2 - average, 2);
    return average == 0 ? 0 : std::sqrt(squares) / static_cast<double>(durations.count()) / average;
}

/// For the mean or the sum of `durations`. The interval is even on a logarithmic scale, so that a few very
/// long ones, which make it wide, do not stretch it down to nothing.
Figure like_mean(double value, const Distribution& durations) {
    const double reach =
        std::exp((durations.count() < enough ? drift_of_few : drift) + spread * relative_error(durations));
    const double more = durations.count() < enough_to_outvote ? hiccup / 2 : 0;
    return {value, std::max(value / reach - more, 0.0), value * reach + more};
}

/// Its bounds are the values whose ranks lie that many errors of a binomial count away.
Figure quantile_of(const Distribution& durations, unsigned thousandths) {
    const auto value = [&](double place) {
        return static_cast<double>(durations.quantile(static_cast<unsigned>(std::clamp(place, 1.0, 1000.0))));
    };
    const double reach =
        spread * std::sqrt(thousandths * (1000.0 - thousandths) / static_cast<double>(durations.count()));
    const bool is_few = durations.count() < enough;
    const double share = is_few              ? drift_of_few
                         : thousandths > 500 ? 4 * drift
                                             : drift,
                 more = durations.count() < enough_to_outvote ? hiccup / 2 : 0;
    return {value(thousandths), around(value(std::floor(thousandths - reach)), share, more).low,
            around(value(std::ceil(thousandths + reach)), share, more).high};
}

class Collector {
public:
    explicit Collector(const std::set<std::string>& nameless) : nameless_(nameless) {}

    Figures figures;

    void add_ranges(const Row& ranges) {
        for_each_row(ranges.table("ranges"), [&](const Row& row) {
            const Distribution& durations = *row.get<const Distribution*>("histogram");
            const auto count = static_cast<double>(durations.count());
            const auto add = [&](Index index, Figure figure, double times) {
                figure.times = times;
                figures[{&measures[index], row.text("label"), ""}] = figure;
            };
            if (count == 0) return;
            add(median, quantile_of(durations, 500), count);
            if (durations.count() >= enough)
                add(mean, like_mean(static_cast<double>(durations.mean()), durations), count);
            // With fewer, the upper bound would be beyond the largest.
            constexpr uint64_t enough_for_tail = 600;
            if (durations.count() >= enough_for_tail) add(tail, quantile_of(durations, 990), count / 100);
            add(range_count, around(count, drift), 0);
        });
    }

    void add_functions(const Row& functions) {
        for_each_row(functions.table("functions"), [&](const Row& row) {
            add_part(self_time, row.frame("function"),
                     like_mean(number(row, "self_ns"), *row.get<const Distribution*>("histogram")));
        });
        add_total_of_parts(self_time);
    }

    void add_cpu(const Row& cpu) {
        const double period = number(cpu, "sampled_ns") / std::max(number(cpu, "samples"), 1.0);
        const auto sampled = [&](double time) {
            return around(time, drift, spread * std::sqrt(time * period + period * period));
        };
        for_each_row(cpu.table("functions"), [&](const Row& row) {
            add_part(cpu_time, row.frame("function"), {number(row, "self_ns")});
        });
        add_total_of_parts(cpu_time);
        for (auto& [key, figure] : figures) {
            if (key.measure == &measures[cpu_time])
                figure = {figure.value, sampled(figure.value).low, sampled(figure.value).high, 1,
                          figure.frame};
        }
    }

    void add_memory(const Row& memory) {
        const analysis::Value sampling = memory["sampling_interval"];
        const double interval =
            std::holds_alternative<uint64_t>(sampling) ? number(memory, "sampling_interval") : 0;
        // The samples among so many bytes are a Poisson count.
        const auto sampling_error = [&](double bytes) {
            return spread * std::sqrt(interval / std::max(bytes, 1.0));
        };
        // What is counted is exact, but for the timing of threads.
        const auto counted = [&](const Row& row, std::string_view key) {
            return around(number(row, key), 0.005 + sampling_error(number(row, "bytes")));
        };
        for_each_row(memory.table("sites"), [&](const Row& row) {
            add_part(allocated, row.frame("function"), counted(row, "bytes"));
            add_part(allocations, row.frame("function"), counted(row, "allocations"));
        });
        for_each_row(memory.table("own_leaks"),
                     [&](const Row& row) { add_part(leaked, row.frame("function"), counted(row, "bytes")); });
        for (const Index index : {allocated, allocations, leaked}) add_total_of_parts(index);
        // Who holds the peak changes with its moment, so only the whole is compared. Threads may or may not
        // meet.
        figures[{&measures[peak], "", ""}] =
            around(number(memory, "peak_bytes"), (memory.table("threads").size() > 1 ? drift_of_few : 0.02) +
                                                     sampling_error(number(memory, "peak_bytes")));
    }

    void add_locks(const Row& locks) {
        for_each_row(locks.table("sites"), [&](const Row& row) {
            // The longest may be a thread that was preempted.
            const auto timed = [&](std::string_view sum, std::string_view longest, std::string_view count) {
                const double share = drift + std::min(spread / std::sqrt(number(row, count) + 1), 0.3);
                return around(number(row, sum), share, std::min(number(row, longest), 10 * hiccup));
            };
            add_part(lock_wait, row.frame("function"), timed("wait_ns", "max_wait_ns", "contentions"));
            add_part(lock_hold, row.frame("function"), timed("hold_ns", "max_hold_ns", "acquisitions"));
        });
        for (const Index index : {lock_wait, lock_hold}) add_total_of_parts(index);
    }

private:
    static double number(const Row& row, std::string_view key) {
        return static_cast<double>(row.number(key));
    }

    template <typename Visit>
    static void for_each_row(const Table& table, const Visit& visit) {
        for (size_t index = 0; index < table.size(); ++index) visit(table[index]);
    }

    static void add_to(Figure& sum, const Figure& part) {
        sum = {sum.value + part.value, sum.low + part.low, sum.high + part.high, 1, sum.frame};
    }

    void add_part(Index index, const symbols::Frame* frame, const Figure& part) {
        Key key{&measures[index], "(no stack)", ""};
        if (frame != nullptr) {
            const std::string binary(symbols::base_name(frame->binary));
            const bool has_name = !frame->function.empty() && !nameless_.contains(binary);
            key.name = has_name ? frame->function : "(no names)";
            key.source = has_name && !frame->file.empty() ? symbols::base_name(frame->file) : binary;
            if (!has_name) frame = nullptr;
        }
        Figure& sum = figures[key];
        if (part.value > sum.value || sum.frame == nullptr) sum.frame = frame;
        add_to(sum, part);
    }

    void add_total_of_parts(Index index) {
        Figure total;
        for (const auto& [key, part] : figures) {
            if (key.measure == &measures[index]) add_to(total, part);
        }
        figures[{&measures[index], "", ""}] = total;
    }

    const std::set<std::string>& nameless_;
};

}  // namespace

Figures figures_of(const analysis::Report& report, const std::set<std::string>& nameless) {
    Collector collector(nameless);
    if (const auto ranges = report.find(Subject::ranges)) collector.add_ranges(*ranges);
    if (const auto functions = report.find(Subject::functions)) collector.add_functions(*functions);
    if (const auto cpu = report.find(Subject::cpu)) collector.add_cpu(*cpu);
    if (const auto memory = report.find(Subject::memory)) collector.add_memory(*memory);
    if (const auto locks = report.find(Subject::locks)) collector.add_locks(*locks);
    return std::move(collector.figures);
}

}  // namespace furrow::diff
