#include "analysis/timeline/slice_store.hpp"

#include <algorithm>
#include <map>

namespace furrow::analysis {
namespace {

constexpr uint64_t finest_resolution = 64;

void absorb(StoredSlice& run, const StoredSlice& next) {
    run.end = next.end;
    run.busy += next.busy;
    run.count += next.count;
    run.bytes += next.bytes;
    run.is_leaked = false;
    run.particulars = nullptr;
    run.is_mixed |= next.is_mixed || next.name != run.name;
    if (next.name == run.name) {
        run.lead += next.lead;
    } else if (next.lead > run.lead) {
        run.name = next.name;
        run.lead = next.lead - run.lead;
    } else {
        run.lead -= next.lead;
    }
}

/// A run stays within one of `parents`, so that the rows still nest.
void merge_row(SliceRow& row, const SliceRow& parents, uint64_t resolution) {
    size_t kept = 0;
    auto parent = parents.begin();
    for (StoredSlice& slice : row) {
        const auto earlier_parent = parent;
        while (parent != parents.end() && parent->end < slice.end) ++parent;
        if (kept > 0 && parent == earlier_parent && slice.end - row[kept - 1].begin <= resolution)
            absorb(row[kept - 1], slice);
        else if (StoredSlice& place = row[kept++]; &place != &slice)
            place = std::move(slice);
    }
    // A row that has gone quiet gives its memory back.
    const bool is_sparse = row.capacity() > 4 * row.size();
    row.resize(kept);
    if (is_sparse) row.shrink_to_fit();
}

/// Estimates how much of the timeline a thread fills, to choose which threads to keep.
double weight_of(const ThreadSlices& thread) {
    constexpr double nanoseconds_per_event = 100;
    double weight = 0;
    for (const auto& track : thread.tracks)
        for (const SliceRow& row : track)
            for (const StoredSlice& slice : row) weight += slice.busy + slice.count * nanoseconds_per_event;
    return weight;
}

/// The slice's share of the memory of its particulars.
size_t particulars_size_of(const StoredSlice& slice) {
    return slice.particulars ? slice.particulars->memory_size() / slice.particulars.use_count() : 0;
}

size_t rows_of(const ThreadSlices& thread) {
    size_t rows = 0;
    for (const auto& track : thread.tracks) rows += track.size();
    return rows;
}

}  // namespace

void SliceStore::add(uint32_t thread, TrackKind kind, size_t depth, uint64_t begin, uint64_t end,
                     uint32_t name, uint64_t bytes, SharedParticulars particulars) {
    if (thread >= threads_.size()) threads_.resize(size_t{thread} + 1);
    std::vector<SliceRow>& track = threads_[thread].tracks[static_cast<size_t>(kind)];
    if (depth >= track.size() && !add_row(thread, kind, depth)) return;
    SliceRow& row = track[depth];
    // The times of a damaged trace may run backwards.
    if (!row.empty()) begin = std::max(begin, row.back().end);
    end = std::max(end, begin);
    row.push_back({.begin = begin,
                   .end = end,
                   .busy = end - begin,
                   .lead = end - begin + 1,
                   .name = name,
                   .bytes = bytes,
                   .particulars = std::move(particulars)});
    if (const SharedParticulars& added = row.back().particulars) {
        particulars_size_ += added->memory_size();
        if (particulars_size_ > 2 * limits_.particulars) shed_particulars();
    }
    if (++slice_count_ > 2 * limits_.slices) {
        if (resolution_ > 0) merge();
        // The margin keeps a timeline that is just full from being merged again and again to no avail.
        while (slice_count_ > limits_.slices + limits_.slices / 4 && coarsen()) {
        }
    }
}

bool SliceStore::would_merge(uint32_t thread, TrackKind kind, size_t depth, uint64_t end) const {
    if (resolution_ == 0 || thread >= threads_.size()) return false;
    const std::vector<SliceRow>& track = threads_[thread].tracks[static_cast<size_t>(kind)];
    return depth < track.size() && !track[depth].empty() && end - track[depth].back().begin <= resolution_;
}

void SliceStore::mark_leaked(uint32_t thread, uint64_t time, uint32_t name, uint64_t bytes) {
    if (thread >= threads_.size()) return;
    for (SliceRow& row : threads_[thread].tracks[static_cast<size_t>(TrackKind::blocks)]) {
        auto slice = std::ranges::lower_bound(row, time, {}, &StoredSlice::begin);
        // A coarse clock gives many blocks one time, and looking at all of them would be quadratic.
        for (int tries = 64; tries > 0 && slice != row.end() && slice->begin == time; --tries, ++slice) {
            if (slice->count > 1 || slice->is_leaked || slice->name != name || slice->bytes != bytes)
                continue;
            slice->is_leaked = true;
            return;
        }
    }
}

std::vector<StoredSlice*> SliceStore::by_interest() {
    struct Candidate {
        uint64_t weight;
        StoredSlice* slice;
    };
    // By kind and name.
    std::map<WordPair, std::vector<Candidate>> groups;
    for (const uint32_t thread : kept_) {
        for (size_t kind = 0; kind < track_kind_count; ++kind) {
            for (SliceRow& row : threads_[thread].tracks[kind]) {
                uint64_t latest = 0;
                for (StoredSlice& slice : row) {
                    const uint64_t gap = slice.begin - std::exchange(latest, slice.end);
                    if (!slice.particulars) continue;
                    const bool is_event = kind == static_cast<size_t>(TrackKind::events);
                    groups[{kind, slice.name}].push_back({is_event ? gap : slice.busy, &slice});
                }
            }
        }
    }
    std::vector<const std::vector<Candidate>*> turns;
    for (auto& [key, group] : groups) {
        std::ranges::stable_sort(group, std::greater(), &Candidate::weight);
        turns.push_back(&group);
    }
    std::vector<StoredSlice*> slices;
    for (size_t round = 0; !turns.empty(); ++round) {
        for (const std::vector<Candidate>* group : turns) slices.push_back((*group)[round].slice);
        std::erase_if(turns, [&](const std::vector<Candidate>* group) { return group->size() == round + 1; });
    }
    return slices;
}

void SliceStore::shed_particulars() {
    // Merging is quicker than ranking, and often frees enough.
    if (resolution_ > 0) merge();
    particulars_size_ = 0;
    for (const uint32_t thread : kept_) {
        for (const std::vector<SliceRow>& track : threads_[thread].tracks)
            for (const SliceRow& row : track)
                for (const StoredSlice& slice : row) particulars_size_ += particulars_size_of(slice);
    }
    if (particulars_size_ <= limits_.particulars) return;
    particulars_size_ = 0;
    for (StoredSlice* slice : by_interest()) {
        if (const size_t size = particulars_size_of(*slice); particulars_size_ + size <= limits_.particulars)
            particulars_size_ += size;
        else
            slice->particulars = nullptr;
    }
}

bool SliceStore::add_row(uint32_t thread, TrackKind kind, size_t depth) {
    if (kept_.size() >= 2 * limits_.threads || row_count_ >= 2 * limits_.rows) leave_out_threads();
    ThreadSlices& owner = threads_[thread];
    if (owner.is_left_out) return false;
    if (kind == TrackKind::calls && depth >= limits_.depth) {
        ++too_deep_;
        return false;
    }
    if (rows_of(owner) == 0) kept_.push_back(thread);
    std::vector<SliceRow>& track = owner.tracks[static_cast<size_t>(kind)];
    row_count_ += depth + 1 - track.size();
    track.resize(depth + 1);
    return true;
}

void SliceStore::enforce_limits() {
    leave_out_threads();
    if (resolution_ > 0) merge();
    while (slice_count_ > limits_.slices && coarsen()) {
    }
}

bool SliceStore::coarsen() {
    if (resolution_ == UINT64_MAX) return false;
    resolution_ = resolution_ > UINT64_MAX / 2 ? UINT64_MAX : std::max(2 * resolution_, finest_resolution);
    merge();
    return true;
}

void SliceStore::merge() {
    const SliceRow no_parents;
    slice_count_ = 0;
    for (const uint32_t thread : kept_) {
        for (std::vector<SliceRow>& track : threads_[thread].tracks) {
            for (size_t depth = 0; depth < track.size(); ++depth) {
                merge_row(track[depth], depth > 0 ? track[depth - 1] : no_parents, resolution_);
                slice_count_ += track[depth].size();
            }
        }
    }
}

void SliceStore::leave_out_threads() {
    if (kept_.size() <= limits_.threads && row_count_ <= limits_.rows) return;
    std::vector<std::pair<double, uint32_t>> lightest_first;
    for (const uint32_t thread : kept_)
        if (thread >= limits_.first_threads) lightest_first.emplace_back(weight_of(threads_[thread]), thread);
    std::sort(lightest_first.begin(), lightest_first.end());
    size_t remaining = kept_.size();
    for (const auto& [weight, thread] : lightest_first) {
        if (remaining <= limits_.threads && row_count_ <= limits_.rows) break;
        row_count_ -= rows_of(threads_[thread]);
        for (const auto& track : threads_[thread].tracks)
            for (const SliceRow& row : track) slice_count_ -= row.size();
        threads_[thread] = {.tracks = {}, .is_left_out = true};
        ++threads_left_out_;
        --remaining;
    }
    std::erase_if(kept_, [&](uint32_t thread) { return threads_[thread].is_left_out; });
}

}  // namespace furrow::analysis
