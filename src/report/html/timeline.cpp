#include "report/html/timeline.hpp"

#include <fmt/core.h>

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "text/quantity.hpp"

namespace furrow::report::html {
namespace {

constexpr const char* kind_names[analysis::track_kind_count] = {"tasks", "ranges", "calls",  "waits",
                                                                "holds", "sleeps", "blocks", "events"};

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    unsigned pending = 0;
    unsigned bits = 0;
    for (const char byte : bytes) {
        pending = pending << 8U | static_cast<uint8_t>(byte);
        for (bits += 8; bits >= 6; bits -= 6) text += digits[pending >> (bits - 6) & 63U];
    }
    // Browsers need no padding.
    if (bits > 0) text += digits[pending << (6 - bits) & 63U];
    return text;
}

}  // namespace

TimelineWriter::TimelineWriter(const analysis::Pass& pass, analysis::OverviewBuilder& timeline, Lists& lists)
    : timeline_(timeline), overview_(timeline.overview()), lists_(lists) {
    analysis::WordMap<analysis::WordPair, double> weights;
    for (size_t number = 0; number < overview_.slices.threads().size(); ++number) {
        const auto& tracks = overview_.slices.threads()[number].tracks;
        if (std::ranges::all_of(tracks, [](const auto& track) { return track.empty(); })) continue;
        const analysis::Thread& thread = pass.threads()[number];
        headings_.push_back({&thread, lists.threads.add(thread)});
        for (size_t kind = 0; kind < analysis::track_kind_count; ++kind)
            for (const analysis::SliceRow& row : tracks[kind])
                for (const analysis::StoredSlice& slice : row)
                    weights[{kind, slice.name}] += slice.end - slice.begin + 1000;
    }
    std::ranges::sort(headings_, {}, [](const Heading& heading) {
        return std::tuple(heading.thread->process->number, heading.thread->tid, heading.thread->number);
    });

    std::vector<std::pair<double, analysis::WordPair>> heaviest_first;
    heaviest_first.reserve(weights.size());
    for (const auto& [key, weight] : weights) heaviest_first.emplace_back(weight, key);
    std::ranges::sort(heaviest_first, std::greater());
    // Finding a function's name is slow, so it is given up once there is no space for many in a row.
    constexpr size_t max_refusals = 100;
    for (const auto& [weight, key] : heaviest_first) {
        const uint32_t label =
            unlabelled_ < max_refusals
                ? add_label(static_cast<analysis::TrackKind>(key.first), static_cast<uint32_t>(key.second))
                : Labels::other;
        labels_of_names_[key] = label;
        if (label == Labels::other) ++unlabelled_;
    }
}

uint32_t TimelineWriter::add_label(analysis::TrackKind kind, uint32_t name) {
    if (kind <= analysis::TrackKind::ranges && name >= analysis::Overview::first_callback_name) {
        const uint32_t callback = name - analysis::Overview::first_callback_name;
        return lists_.labels.add_distinct(overview_.ros.callbacks()[callback].symbol, callback);
    }
    const analysis::SliceLabel label = timeline_.label_of(kind, name);
    return label.frame != nullptr ? lists_.labels.add(*label.frame) : lists_.labels.add(label.text);
}

void TimelineWriter::add_particulars(size_t capacity) {
    // An index takes up to three bytes of a row, and so four of its base 64.
    constexpr size_t index_size = 4;
    for (const analysis::StoredSlice* slice : overview_.slices.by_interest()) {
        const size_t used = lists_.size() + index_size * (particulars_.size() + 1);
        if (const auto index =
                lists_.particulars.add(*slice->particulars, capacity - std::min(capacity, used)))
            particulars_[slice] = *index;
    }
}

/// Encodes a row for web/src/timeline/row.ts.
std::string TimelineWriter::pack_row(const analysis::SliceRow& row, analysis::TrackKind kind) const {
    std::string bytes;
    const auto put = [&](uint64_t number) { protozero::add_varint_to_buffer(&bytes, number); };
    uint64_t latest = 0;
    for (const analysis::StoredSlice& slice : row) {
        const uint64_t length = slice.end - slice.begin;
        const bool is_run = slice.count > 1;
        const auto particulars = slice.particulars ? particulars_.find(&slice) : particulars_.end();
        const bool has_particulars = particulars != particulars_.end();
        const uint64_t label = labels_of_names_.at({static_cast<size_t>(kind), slice.name});
        put(slice.begin - latest);
        put(length);
        put(label * 8 + (has_particulars || slice.is_leaked ? 4 : 0) + (slice.is_mixed ? 2 : 0) +
            (is_run ? 1 : 0));
        if (is_run) {
            put(slice.count);
            const double coverage = length > 0 ? static_cast<double>(slice.busy) / length : 1;
            put(std::max(static_cast<uint64_t>(100 * coverage), uint64_t{1}));
        }
        if (kind == analysis::TrackKind::blocks) put(slice.bytes);
        if (has_particulars) put(particulars->second);
        latest = slice.end;
    }
    return base64(bytes);
}

std::string TimelineWriter::threads_json() const {
    io::JsonWriter json({});
    json.objects(headings_, [&](const Heading& heading) {
        json.member("thread", heading.index);
        json.key("tracks").array([&] {
            for (size_t kind = 0; kind < analysis::track_kind_count; ++kind)
                write_track(json, heading.thread->number, kind);
        });
    });
    return std::string(json.text());
}

void TimelineWriter::write_track(io::JsonWriter& json, uint32_t thread, size_t kind) const {
    const std::vector<analysis::SliceRow>& rows = overview_.slices.threads()[thread].tracks[kind];
    if (rows.empty()) return;
    json.object([&] {
        json.member("kind", kind_names[kind]);
        json.key("rows").array([&] {
            for (const analysis::SliceRow& row : rows)
                json.value(pack_row(row, static_cast<analysis::TrackKind>(kind)));
        });
    });
}

void TimelineWriter::write(io::JsonWriter& json, size_t capacity, analysis::Interval interval,
                           std::vector<std::string> omissions) {
    analysis::SliceStore& slices = overview_.slices;
    // The rows leave at least a quarter of the space to the particulars.
    const size_t row_capacity = (capacity - std::min(capacity, lists_.size())) / 4 * 3;
    std::string threads = threads_json();
    while (threads.size() > row_capacity && slices.coarsen()) threads = threads_json();
    add_particulars(capacity - std::min(capacity, threads.size()));
    if (!particulars_.empty()) threads = threads_json();

    const auto omit = [&](uint64_t count, std::string_view noun, const std::string& reason) {
        if (count > 0) omissions.push_back("Left out: " + text::count_of(count, noun) + " " + reason + ".");
    };
    omit(slices.threads_left_out(), "thread", "with the least to show");
    omit(slices.too_deep(), "call", fmt::format("more than {} deep", slices.limits().depth));
    omit(overview_.crowded_out, "slice", "that overlapped too many others");
    omit(unlabelled_, "name", "of the shortest slices");
    json.object([&] {
        json.member("resolution", slices.resolution());
        json.key("stretch").tuple(interval.begin, interval.end);
        json.key("losses").array([&] {
            for (const analysis::Loss& loss : overview_.losses)
                json.tuple(loss.interval.begin, loss.interval.end, loss.events);
        });
        json.key("omissions").array([&] {
            for (const std::string& omission : omissions) json.raw(script_string(omission));
        });
        json.key("threads").raw(threads);
    });
}

}  // namespace furrow::report::html
