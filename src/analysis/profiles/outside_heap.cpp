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
        .add("resident_peak_is_exact", Type::flag, &OutsideHeap::is_resident_exact)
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

void OutsideHeapProfile::remember_peak(Mapper& mapper) const {
    if (std::exchange(mapper.peaks_seen, peaks_) != peaks_) mapper.bytes_at_peak = mapper.bytes;
}

void OutsideHeapProfile::change_mapping(StackNumber stack, int64_t bytes, int64_t time) {
    Mapper& mapper = element(mappers_, stack);
    remember_peak(mapper);
    mapper.bytes += static_cast<uint64_t>(bytes);
    mapper.peak_bytes = std::max(mapper.peak_bytes, mapper.bytes);
    mapper.additions += bytes > 0 ? 1 : 0;
    const uint64_t total = result_.mapped.bytes.value() + static_cast<uint64_t>(bytes);
    peaks_ += total > result_.mapped.peak_bytes ? 1 : 0;
    result_.mapped.set(total, time, steps_.step_of(time));
}

void OutsideHeapProfile::set_resident(Sample& sample, uint64_t bytes, int64_t time) {
    result_.resident.set(result_.resident.bytes.value() - std::exchange(sample.bytes, bytes) + bytes, time,
                         steps_.step_of(time));
}

void OutsideHeapProfile::take_sample(const Process& process, uint64_t bytes, uint64_t peak_bytes,
                                     int64_t time) {
    if (process.has_ended) return;
    result_.has_samples = true;
    Sample& sample = element(samples_, process.number);
    // A new peak has come and gone since the sample before.
    if (peak_bytes > sample.peak_bytes) set_resident(sample, sample.peak_bytes = peak_bytes, time);
    set_resident(sample, bytes, sample.time = time);
}

void OutsideHeapProfile::note_end(const Process& process, int64_t time) {
    constexpr uint64_t moment = 50'000'000;  // nanoseconds
    Sample& sample = element(samples_, process.number);
    sample.is_last = process.has_ended && elapsed(sample.time, time) < moment;
    if (process.has_ended) set_resident(sample, 0, time);
}

OutsideHeap OutsideHeapProfile::finish() {
    result_.is_resident_exact =
        result_.has_samples && std::ranges::none_of(samples_, [&](const Sample& sample) {
            return !sample.is_last && sample.peak_bytes > result_.resident.peak_bytes / 10;
        });
    // The stacks of one group may have had their peaks at different times. Only those at the total's are sure
    // to add up.
    StackGroups sums;
    std::vector<uint64_t> own_peaks;
    for (StackNumber stack = 0; stack < mappers_.size(); ++stack) {
        Mapper& mapper = mappers_[stack];
        if (mapper.additions == 0) continue;
        remember_peak(mapper);
        uint64_t& peak = element(
            own_peaks, sums.add(pass_.frames_of_stack(stack), mapper.bytes_at_peak, mapper.additions));
        peak = std::max(peak, mapper.peak_bytes);
    }
    result_.mappers = std::move(sums).take();
    for (size_t index = 0; index < own_peaks.size(); ++index)
        result_.mappers[index].bytes = std::max(result_.mappers[index].bytes, own_peaks[index]);
    sort_descending(result_.mappers, [](const StackGroup& group) { return group.bytes; });
    return std::move(result_);
}

}  // namespace furrow::analysis
