#include "analysis/profiles/outside_heap.hpp"

namespace furrow::analysis {

Schema<OutsideHeap> outside_heap_schema(const Schema<StackGroup>& groups) {
    const auto if_sampled = [](auto read) {
        return [read](const OutsideHeap& all) {
            return all.has_samples ? std::optional(read(all)) : std::nullopt;
        };
    };
    return Schema<OutsideHeap>()
        .add("resident_peak_bytes", Type::bytes,
             if_sampled([](const OutsideHeap& all) { return all.resident.peak_bytes; }))
        .add("resident_shared_bytes", Type::bytes,
             if_sampled([](const OutsideHeap& all) { return all.shared_bytes; }))
        .add("mapped_peak_bytes", Type::bytes, [](const OutsideHeap& all) { return all.mapped.peak_bytes; })
        .add_for_layouts("has_samples", Type::flag, &OutsideHeap::has_samples)
        .add_for_layouts("resident_peak_time_ns", Type::time,
                         [](const OutsideHeap& all) { return all.resident.peak_time; })
        .add_for_layouts("mapped_peak_time_ns", Type::time,
                         [](const OutsideHeap& all) { return all.mapped.peak_time; })
        .add_for_layouts("resident", Type::series,
                         [](const OutsideHeap& all) { return all.resident.bytes.highest_values(); })
        .add_for_layouts("mapped", Type::series,
                         [](const OutsideHeap& all) { return all.mapped.bytes.highest_values(); })
        .nest("mappers", Type::list, &OutsideHeap::mappers, groups);
}

void OutsideHeap::Level::set(uint64_t value, int64_t time, uint32_t step) {
    bytes.set(step, value);
    if (value <= peak_bytes) return;
    peak_bytes = value;
    peak_time = time;
}

void OutsideHeapProfile::change_mapping(StackNumber stack, int64_t bytes, int64_t time) {
    Mapper& mapper = element(mappers_, stack);
    mapper.bytes += static_cast<uint64_t>(bytes);
    mapper.peak_bytes = std::max(mapper.peak_bytes, mapper.bytes);
    mapper.additions += bytes > 0 ? 1 : 0;
    result_.mapped.set(result_.mapped.bytes.value() + static_cast<uint64_t>(bytes), time,
                       steps_.step_of(time));
}

void OutsideHeapProfile::replace_sample(const Process& process, Sample sample, int64_t time) {
    const Sample former = std::exchange(element(samples_, process.number), sample);
    const uint64_t total = result_.resident.bytes.value() - former.anonymous_bytes + sample.anonymous_bytes;
    shared_bytes_ += sample.shared_bytes - former.shared_bytes;
    if (total >= result_.resident.peak_bytes) result_.shared_bytes = shared_bytes_;
    result_.resident.set(total, time, steps_.step_of(time));
}

void OutsideHeapProfile::take_sample(const Process& process, uint64_t anonymous_bytes, uint64_t shared_bytes,
                                     int64_t time) {
    if (process.has_ended) return;
    result_.has_samples = true;
    replace_sample(process, {anonymous_bytes, shared_bytes}, time);
}

void OutsideHeapProfile::note_end(const Process& process, int64_t time) {
    if (process.has_ended) replace_sample(process, {}, time);
}

OutsideHeap OutsideHeapProfile::finish() {
    StackGroups sums;
    for (StackNumber stack = 0; stack < mappers_.size(); ++stack) {
        if (const Mapper& mapper = mappers_[stack]; mapper.additions > 0)
            sums.add(pass_.frames_of_stack(stack), mapper.peak_bytes, mapper.additions);
    }
    result_.mappers = std::move(sums).take();
    sort_descending(result_.mappers, [](const StackGroup& group) { return group.bytes; });
    return std::move(result_);
}

}  // namespace furrow::analysis
