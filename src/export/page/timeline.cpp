#include "export/page/timeline.hpp"

#include "export/page/json_list.hpp"
#include "export/walks/names.hpp"
#include "text/quantity.hpp"

namespace furrow::exports::page {
namespace {

constexpr const char* kind_names[track_kind_count] = {"tasks", "ranges", "calls", "waits",
                                                      "holds", "blocks", "events"};

}  // namespace

TimelineWriter::TimelineWriter(analysis::Walk& walk, History& history, Labels& labels)
    : walk_(walk), history_(history), labels_(labels) {
    history.slices.settle();
    analysis::WordMap<analysis::WordPair, double> weights;
    for (size_t number = 0; number < history.slices.threads().size(); ++number) {
        const auto& tracks = history.slices.threads()[number].tracks;
        if (std::ranges::all_of(tracks, [](const auto& track) { return track.empty(); })) continue;
        const analysis::Thread& thread = walk.threads()[number];
        headings_.push_back(
            {&thread, labels.add(name_with_id(*thread.process)), labels.add(display_name(thread))});
        for (size_t kind = 0; kind < track_kind_count; ++kind)
            for (const SliceRow& row : tracks[kind])
                for (const Slice& slice : row) weights[{kind, slice.name}] += slice.end - slice.begin + 1000;
    }
    std::ranges::sort(headings_, {}, [](const Heading& heading) {
        return std::tuple(heading.thread->process->number, heading.thread->tid, heading.thread->number);
    });

    std::vector<std::pair<double, analysis::WordPair>> heaviest_first;
    heaviest_first.reserve(weights.size());
    for (const auto& [key, weight] : weights) heaviest_first.emplace_back(weight, key);
    std::ranges::sort(heaviest_first, std::greater());
    // Finding a function's name is slow, so it is given up once there is no room for many in a row.
    constexpr size_t most_refusals = 100;
    for (const auto& [weight, key] : heaviest_first) {
        const uint32_t label = unlabelled_ < most_refusals ? add_label(static_cast<TrackKind>(key.first),
                                                                       static_cast<uint32_t>(key.second))
                                                           : Labels::other;
        labels_of_names_[key] = label;
        if (label == Labels::other) ++unlabelled_;
    }
}

uint32_t TimelineWriter::add_label(TrackKind kind, uint32_t name) {
    switch (kind) {
        case TrackKind::calls: return labels_.add(walk_.function_of(name));
        case TrackKind::waits: return labels_.add("wait for " + lock_name(walk_, name));
        case TrackKind::holds: return labels_.add("hold " + lock_name(walk_, name));
        case TrackKind::blocks: {
            const symbols::Frame* const frame = symbols::own_frame(walk_.frames_of_stack(name));
            return frame != nullptr ? labels_.add(*frame) : labels_.add("allocation");
        }
        case TrackKind::events: return labels_.add(*history_.event_names[name]);
        default: return labels_.add(walk_.range_name(name));
    }
}

std::string TimelineWriter::threads_json() const {
    JsonList threads;
    for (const auto& [thread, process_label, label] : headings_) {
        JsonList tracks;
        for (size_t kind = 0; kind < track_kind_count; ++kind) {
            const auto label_of = [&](uint32_t name) { return labels_of_names_.at({kind, name}); };
            JsonList rows;
            for (const SliceRow& row : history_.slices.threads()[thread->number].tracks[kind])
                rows.add("\"{}\"", pack_row(row, label_of));
            if (rows.count() > 0) tracks.add(R"({{"kind":"{}","rows":{}}})", kind_names[kind], rows.json());
        }
        threads.add(R"({{"process":{},"name":{},"id":"{}","tracks":{}}})", process_label, label,
                    thread->tid ? std::to_string(*thread->tid) : "", tracks.json());
    }
    return threads.json();
}

std::string TimelineWriter::json(size_t room, Stretch stretch, std::vector<std::string> omissions) {
    SliceStore& slices = history_.slices;
    std::string threads = threads_json();
    while (threads.size() > room && slices.coarsen()) threads = threads_json();

    const auto omit = [&](uint64_t count, std::string_view noun, const std::string& reason) {
        if (count > 0) omissions.push_back("Left out: " + text::count_of(count, noun) + " " + reason + ".");
    };
    omit(slices.threads_left_out(), "thread", "with the least to show");
    omit(slices.too_deep(), "call", fmt::format("more than {} deep", slices.limits().depth));
    omit(history_.crowded_out, "slice", "that overlapped too many others");
    omit(unlabelled_, "name", "of the shortest slices");
    JsonList notes;
    for (const std::string& omission : omissions) notes.add("{}", script_string(omission));
    JsonList losses;
    for (const Loss& loss : history_.losses)
        losses.add("[{},{},{}]", loss.stretch.begin, loss.stretch.end, loss.events);
    return fmt::format(R"({{"resolution":{},"stretch":[{},{}],"losses":{},"omissions":{},"threads":{}}})",
                       slices.resolution(), stretch.begin, stretch.end, losses.json(), notes.json(), threads);
}

}  // namespace furrow::exports::page
