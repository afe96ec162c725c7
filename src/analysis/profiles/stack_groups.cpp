#include "analysis/profiles/stack_groups.hpp"

#include "analysis/model/sorting.hpp"
#include "analysis/profiles/profile.hpp"
#include "symbols/runtime_blocks.hpp"

namespace furrow::analysis {
namespace {

std::string library_function_of(const StackGroup& group) {
    return group.library_frames.empty() ? "" : group.library_frames.back()->name();
}

void join(StackGroup& sum, StackGroup part) {
    if (sum.blocks == 0) {
        sum = std::move(part);
        return;
    }
    sum.add_figures(part);
    symbols::Frames& frames = sum.library_frames;
    const auto differing = std::mismatch(frames.rbegin(), frames.rend(), part.library_frames.rbegin(),
                                         part.library_frames.rend(),
                                         [](const symbols::Frame* left, const symbols::Frame* right) {
                                             return left->name() == right->name();
                                         });
    frames.erase(frames.begin(), differing.first.base());
}

void order_processes(std::vector<StackGroup>& groups) {
    for (StackGroup& group : groups) {
        std::ranges::sort(group.processes, {}, &Process::number);
        group.processes.erase(std::unique(group.processes.begin(), group.processes.end()),
                              group.processes.end());
    }
}

}  // namespace

shm::Verdict StackGroup::verdict() const {
    const auto* const found =
        std::ranges::find_if(by_verdict, [](const Amount& each) { return each.blocks > 0; });
    return found != by_verdict.end() ? shm::Verdict(found - by_verdict.begin()) : shm::Verdict::unchecked;
}

uint64_t StackGroup::bytes_with_held() const {
    const Amount lost = by_verdict[size_t(shm::Verdict::lost)];
    return lost.blocks > 0 ? lost.bytes + held.bytes : bytes;
}

void StackGroup::add_figures(const StackGroup& other) {
    bytes += other.bytes;
    blocks += other.blocks;
    processes.insert(processes.end(), other.processes.begin(), other.processes.end());
    for (size_t index = 0; index < by_verdict.size(); ++index) by_verdict[index] += other.by_verdict[index];
    held += other.held;
}

std::vector<std::string> appearance_of(const StackGroup& group, ShownFrames shown) {
    std::vector<std::string> texts{shown.has_library_function ? library_function_of(group) : ""};
    const auto add = [&](const symbols::Frame& frame, bool has_line) {
        texts.push_back(frame.name());
        if (has_line) texts.push_back(frame.line == 0 ? frame.binary : frame.file);
        if (has_line) texts.push_back(std::to_string(frame.line));
    };
    if (!group.stack.empty()) add(*group.stack[0], true);
    const symbols::Frames callers = symbols::callers_in(group.stack);
    for (const symbols::Frame* caller : std::span(callers).first(std::min(callers.size(), shown.callers)))
        add(*caller, shown.has_lines_of_callers);
    return texts;
}

size_t StackGroups::add(const symbols::Frames& frames, StackGroup part) {
    const auto own = frames.begin() + static_cast<ptrdiff_t>(symbols::own_place(frames));
    part.stack = {own, frames.end()};
    part.library_frames = {frames.begin(), own};
    part.is_runtime = symbols::is_kept_by_runtime(frames, part.bytes / part.blocks);
    StackGroup& group = row_for(numbers_, groups_, {part.stack, library_function_of(part), part.is_runtime});
    join(group, std::move(part));
    return static_cast<size_t>(&group - groups_.data());
}

std::vector<StackGroup> StackGroups::take() && {
    order_processes(groups_);
    return std::move(groups_);
}

std::vector<StackGroup> merge_alike(std::span<const StackGroup> groups, ShownFrames shown) {
    std::map<std::vector<std::string>, size_t> numbers;
    std::vector<StackGroup> rows;
    for (const StackGroup& group : groups) {
        StackGroup& row = row_for(numbers, rows, appearance_of(group, shown));
        row.stack_count += group.stack_count;
        join(row, group);
    }
    order_processes(rows);
    sort_descending(rows, [](const StackGroup& row) { return row.bytes_with_held(); });
    return rows;
}

}  // namespace furrow::analysis
