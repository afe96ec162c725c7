#include "report/html/instances.hpp"

namespace furrow::report::html {
namespace {

using analysis::Overview;

/// In bytes: how much of the page the tables may give to particulars.
constexpr size_t particulars_capacity = 1'000'000;

}  // namespace

InstanceWriter::InstanceWriter(analysis::Pass& pass, const Overview& overview, Lists& lists)
    : pass_(pass), overview_(overview), lists_(lists) {
    for (const auto& [name, instances] : overview.slowest.by_name()) {
        for (const Instance& instance : instances)
            known_.emplace(std::pair(instance.thread, instance.begin), std::pair(name, &instance));
    }
}

analysis::SharedParticulars InstanceWriter::particulars_of(const std::string& name,
                                                           const Instance& instance) const {
    const Instance* best = nullptr;
    for (auto [entry, last] = known_.equal_range({instance.thread, instance.begin}); entry != last; ++entry) {
        const auto [number, candidate] = entry->second;
        const bool is_callback = number >= Overview::first_callback_name;
        if (is_callback ? name != "ros2:callback" : name != pass_.range_name(static_cast<uint32_t>(number)))
            continue;
        // With a coarse clock, a range and one that it encloses can begin together.
        if (best == nullptr || candidate->duration == instance.duration) best = candidate;
    }
    return best != nullptr ? best->particulars : nullptr;
}

void InstanceWriter::write_range(io::JsonWriter& json, const Instance& instance) {
    const size_t room = particulars_capacity - std::min(particulars_capacity, lists_.particulars.size());
    // A range whose end tells its duration may have begun before the trace.
    const auto begin = static_cast<int64_t>(static_cast<uint64_t>(instance.begin) -
                                            static_cast<uint64_t>(pass_.span().begin));
    json.tuple(begin, instance.duration, lists_.threads.add(*instance.thread),
               instance.particulars ? lists_.particulars.add(*instance.particulars, room) : std::nullopt);
}

void InstanceWriter::write_slowest(io::JsonWriter& json, const analysis::Row& range) {
    const analysis::Table slowest = range.table("slowest");
    if (slowest.empty()) return;
    json.array([&] {
        for (size_t index = 0; index < std::min(slowest.size(), analysis::SlowestRanges::kept_per_name);
             ++index) {
            const analysis::Row row = slowest[index];
            // The page finds its slice by the two ends, between which the thread may have waited for the
            // collector.
            const auto begin = row.get<int64_t>("begin_ns");
            Instance instance{row.get<const analysis::Thread*>("thread"), begin,
                              analysis::elapsed(begin, row.get<int64_t>("end_ns")), nullptr};
            instance.particulars = particulars_of(range.text("name"), instance);
            write_range(json, instance);
        }
    });
}

void InstanceWriter::write_slowest(io::JsonWriter& json, uint32_t callback) {
    const auto found = overview_.slowest.by_name().find(Overview::first_callback_name + callback);
    if (found == overview_.slowest.by_name().end()) return;
    json.array([&] {
        for (const Instance& instance : found->second) write_range(json, instance);
    });
}

InstanceWriter::Blocks InstanceWriter::regroup(std::string_view key, analysis::ShownFrames shown,
                                               const std::vector<std::vector<analysis::Block>>& by_stack) {
    Blocks blocks{key, shown};
    for (analysis::StackNumber stack = 0; stack < by_stack.size(); ++stack) {
        if (by_stack[stack].empty()) continue;
        analysis::StackGroups one;
        one.add(pass_.frames_of_stack(stack), by_stack[stack][0].size, 1);
        std::vector<analysis::Block>& group = blocks.by_row[appearance_of(std::move(one).take()[0], shown)];
        for (const analysis::Block& block : by_stack[stack])
            analysis::NotableBlocks::keep_if_large(group, block);
    }
    return blocks;
}

std::vector<InstanceWriter::Blocks> InstanceWriter::regroup_leaks() {
    std::vector<Blocks> parts;
    for (const auto& by_stack : analysis::NotableBlocks::leaked(pass_))
        parts.push_back(regroup("leaked", analysis::shown_of_leak, by_stack));
    return parts;
}

void InstanceWriter::write_blocks(io::JsonWriter& json, const Blocks& blocks, const analysis::Row& group,
                                  size_t most) {
    const analysis::StackGroup frames{.stack = group.get<symbols::Frames>("stack"),
                                      .library_frames = group.get<symbols::Frames>("library_frames")};
    const auto found = blocks.by_row.find(appearance_of(frames, blocks.shown));
    if (found == blocks.by_row.end()) return;
    json.array([&] {
        for (const analysis::Block& block :
             std::span(found->second).first(std::min(found->second.size(), most))) {
            json.tuple(analysis::elapsed(pass_.span().begin, block.time), block.size,
                       lists_.threads.add(pass_.threads()[block.thread]));
        }
    });
}

}  // namespace furrow::report::html
