#include "report/html/profile.hpp"

#include <numeric>

#include "analysis/model/call_tree.hpp"
#include "analysis/model/sorting.hpp"
#include "analysis/profiles/weighted_stacks.hpp"
#include "text/quantity.hpp"

namespace furrow::report::html {
namespace {

using analysis::elapsed;
using analysis::ThreadHistory;
using Piece = analysis::WeightedStacks::Piece;

constexpr size_t max_profiled_threads = 300;
constexpr size_t max_state_slices = 30'000;
/// Of each of the two kinds.
constexpr size_t max_pieces = 25'000;
constexpr size_t max_stack_nodes = 12'000;
constexpr size_t max_stack_depth = 250;
constexpr size_t max_explained_ranges = 5'000;
constexpr size_t max_causes = 8;
constexpr size_t profile_label_capacity = 400'000;

class ProfileWriter {
public:
    ProfileWriter(io::JsonWriter& json, analysis::Pass& pass, analysis::Interval interval, Lists& lists)
        : json_(json),
          pass_(pass),
          lists_(lists),
          origin_(pass.span().begin),
          time_{origin_ + static_cast<int64_t>(interval.begin),
                origin_ + static_cast<int64_t>(interval.end)} {}

    /// Returns how many are left out.
    size_t choose_threads() {
        std::vector<std::pair<const ThreadHistory*, uint64_t>> running;
        for (const ThreadHistory& history : pass_.histories().threads) {
            uint64_t time = 0;
            for (const analysis::StateSpan& span : history.spans_in(time_))
                time += span.state == analysis::ThreadState::running ? span.time_in(time_) : 0;
            if (history.is_chosen && !history.spans_in(time_).empty()) running.emplace_back(&history, time);
        }
        analysis::sort_descending(running, [](const auto& entry) { return entry.second; });
        for (const auto& entry : std::span(running).first(std::min(running.size(), max_profiled_threads)))
            threads_.push_back(entry.first);
        return running.size() - threads_.size();
    }

    void write_states() {
        uint64_t resolution = 0;
        const auto count = [&] {
            size_t sum = 0;
            for (const ThreadHistory* history : threads_)
                for_each_run(*history, resolution, [&](auto&&...) { ++sum; });
            return sum;
        };
        while (count() > max_state_slices && resolution < elapsed(time_.begin, time_.end))
            resolution = std::max<uint64_t>(2 * resolution, 10'000);
        json_.objects(threads_, [&](const ThreadHistory* history) {
            json_.member("thread", lists_.threads.add(*history->thread));
            int64_t latest = origin_;
            json_.key("slices").array([&] {
                for_each_run(
                    *history, resolution,
                    [&](ctf::TimeRange time, const analysis::StateSpan& longest, uint64_t members) {
                        const analysis::Cause cause = finder_.cause_of(*history, longest, time_);
                        for (const uint64_t number : {elapsed(std::exchange(latest, time.end), time.begin),
                                                      elapsed(time.begin, time.end), uint64_t(cause.kind),
                                                      uint64_t{label_of(cause)}, members})
                            json_.value(number);
                    });
            });
        });
    }

    void write_stacks(bool is_on_cpu) {
        analysis::WeightedStacks stacks(finder_);
        std::vector<std::vector<Piece>> pieces(threads_.size());
        for (size_t place = 0; place < threads_.size(); ++place) {
            const auto note = [&](const Piece& piece) { pieces[place].push_back(piece); };
            is_on_cpu ? stacks.add_samples(*threads_[place], time_, note)
                      : stacks.add_off_cpu(*threads_[place], time_, note);
        }
        json_.open('{');
        const std::vector<size_t> nodes = write_nodes(stacks);
        for (std::vector<Piece>& own : pieces) {
            for (Piece& piece : own) piece.entry = nodes[piece.entry];
        }
        json_.member("resolution", coarsen(pieces));
        json_.key("threads").array([&] {
            for (const std::vector<Piece>& own : pieces) {
                int64_t latest = origin_;
                json_.array([&] {
                    for (const Piece& piece : own) {
                        for (const uint64_t number :
                             {elapsed(std::exchange(latest, piece.time.begin), piece.time.begin),
                              elapsed(piece.time.begin, piece.time.end), uint64_t{piece.entry}, piece.weight})
                            json_.value(number);
                    }
                });
            }
        });
        json_.close('}');
    }

    /// Those of the table come first, since they know of waits for the collector and of other threads.
    void write_causes(const analysis::Report& report, const analysis::Overview& overview) {
        std::set<std::pair<const analysis::Thread*, int64_t>> written;
        const auto ranges = report.find(analysis::Subject::ranges);
        const analysis::Table kinds = ranges ? ranges->table("ranges") : analysis::Table();
        for (size_t kind = 0; kind < kinds.size(); ++kind) {
            const analysis::Table slowest = kinds[kind].table("slowest");
            for (size_t index = 0; index < slowest.size() && written.size() < max_explained_ranges; ++index) {
                const auto* thread = slowest[index].get<const analysis::Thread*>("thread");
                const ctf::TimeRange time{slowest[index].get<int64_t>("begin_ns"),
                                          slowest[index].get<int64_t>("end_ns")};
                written.emplace(thread, time.begin);
                write_explained(*thread, time, slowest[index].table("causes"));
            }
        }
        std::vector<std::pair<const analysis::Thread*, const analysis::StoredSlice*>> others;
        for (size_t number = 0; number < overview.slices.threads().size(); ++number) {
            for (const analysis::SliceRow& row :
                 overview.slices.threads()[number].tracks[size_t(analysis::TrackKind::ranges)]) {
                for (const analysis::StoredSlice& slice : row) {
                    if (slice.count == 1) others.emplace_back(&pass_.threads()[number], &slice);
                }
            }
        }
        analysis::sort_descending(others,
                                  [](const auto& entry) { return entry.second->end - entry.second->begin; });
        const analysis::Schema<analysis::Cause> schema = analysis::cause_schema();
        for (const auto& [thread, slice] :
             std::span(others).first(std::min(others.size(), max_explained_ranges - written.size()))) {
            const ctf::TimeRange time{origin_ + static_cast<int64_t>(slice->begin),
                                      origin_ + static_cast<int64_t>(slice->end)};
            const std::vector<analysis::Cause> causes =
                finder_.causes_of(analysis::Stretch{pass_.histories().of(*thread), time});
            write_explained(*thread, time, schema.table(causes));
        }
    }

private:
    uint32_t label_of(const analysis::Cause& cause) {
        const std::string text = cause.description(&symbols::Frame::name);
        return cause.place != nullptr ? lists_.labels.add(text, cause.place->file, cause.place->line)
                                      : lists_.labels.add(text);
    }

    /// Neighbours that fit into `resolution` together are one run, which goes by the kind with the most time.
    template <typename Visit>
    void for_each_run(const ThreadHistory& history, uint64_t resolution, const Visit& visit) const {
        const std::span<const analysis::StateSpan> spans = history.spans_in(time_);
        for (size_t first = 0, next = 0; first < spans.size(); first = next) {
            std::array<std::pair<uint64_t, const analysis::StateSpan*>, std::size(analysis::cause_kind_names)>
                kinds{};
            for (; next < spans.size() &&
                   (next == first || elapsed(spans[first].begin, spans[next].end) <= resolution);
                 ++next) {
                auto& [sum, longest] = kinds[size_t(analysis::kind_of(history, spans[next]))];
                sum += spans[next].time_in(time_) + 1;
                if (longest == nullptr || spans[next].time_in(time_) > longest->time_in(time_))
                    longest = &spans[next];
            }
            visit(ctf::TimeRange{std::max(spans[first].begin, time_.begin),
                                 std::min(spans[next - 1].end, time_.end)},
                  *std::ranges::max(kinds).second, next - first);
        }
    }

    /// Writes the parent and the label of the heaviest nodes, from 1 on. Returns each entry's node, or
    /// nearest ancestor.
    std::vector<size_t> write_nodes(const analysis::WeightedStacks& stacks) {
        analysis::CallTree tree;
        std::unordered_map<const symbols::Frame*, uint32_t> keys_by_frame;
        std::unordered_map<std::string, uint32_t> keys;
        std::vector<const symbols::Frame*> frames;
        std::vector<size_t> leaves;
        for (const analysis::WeightedStacks::Entry& entry : stacks.entries()) {
            uint32_t node = tree.root();
            for (size_t depth = 0; depth < std::min(entry.frames.size(), max_stack_depth); ++depth) {
                const symbols::Frame* frame = entry.frames.rbegin()[static_cast<ptrdiff_t>(depth)];
                const auto [key, is_new] = keys_by_frame.try_emplace(frame);
                if (is_new) key->second = keys.try_emplace(frame->name(), keys.size()).first->second;
                if (key->second == frames.size()) frames.push_back(frame);
                node = tree.child(node, key->second);
            }
            tree[node].weight += entry.time;
            leaves.push_back(node);
        }
        tree.accumulate_weights();
        // A parent is no lighter than its child and has a lower number, so it comes first.
        std::vector<uint32_t> order(tree.size() - tree.root() - 1);
        std::iota(order.begin(), order.end(), tree.root() + 1);
        analysis::sort_descending(order, [&](uint32_t node) { return tree[node].weight; });
        std::vector<size_t> places(tree.size());
        json_.key("nodes").array([&] {
            for (size_t place = 0; place < order.size(); ++place) {
                const analysis::CallTree::Node& node = tree[order[place]];
                places[order[place]] = place < max_stack_nodes ? place + 1 : places[node.parent];
                if (place >= max_stack_nodes) continue;
                json_.value(uint64_t{places[node.parent]});
                json_.value(lists_.labels.add(*frames[node.key]));
            }
        });
        for (size_t& leaf : leaves) leaf = places[leaf];
        return leaves;
    }

    /// Joins the short pieces of one stack that begin in one step of time, until few enough are left. Returns
    /// the step.
    uint64_t coarsen(std::vector<std::vector<Piece>>& threads) const {
        const auto count = [&] {
            return std::accumulate(threads.begin(), threads.end(), size_t{0},
                                   [](size_t sum, const auto& own) { return sum + own.size(); });
        };
        uint64_t step = 0;
        while (count() > max_pieces && step <= elapsed(time_.begin, time_.end)) {
            step = std::max<uint64_t>(2 * step, 1'000'000);
            for (std::vector<Piece>& pieces : threads) {
                std::vector<Piece> joined;
                analysis::WordMap<analysis::WordPair, size_t> places;
                for (const Piece& piece : pieces) {
                    const bool is_short = elapsed(piece.time.begin, piece.time.end) < step;
                    const size_t place =
                        is_short
                            ? places
                                  .try_emplace({elapsed(time_.begin, piece.time.begin) / step, piece.entry},
                                               joined.size())
                                  .first->second
                            : joined.size();
                    if (place == joined.size()) joined.push_back({piece.entry, piece.time, 0});
                    joined[place].time.end = std::max(joined[place].time.end, piece.time.end);
                    joined[place].weight += piece.weight;
                }
                pieces = std::move(joined);
            }
        }
        // Even one piece for each stack of each thread is too much. The lightest then count for the root.
        if (count() > 2 * max_pieces) {
            for (std::vector<Piece>& pieces : threads) keep_heaviest(pieces, max_pieces / threads.size());
        }
        return step;
    }

    void keep_heaviest(std::vector<Piece>& pieces, size_t count) const {
        if (pieces.size() <= count) return;
        analysis::sort_descending(pieces, [](const Piece& piece) { return piece.weight; });
        Piece rest{0, time_, 0};
        for (; pieces.size() > count; pieces.pop_back()) rest.weight += pieces.back().weight;
        pieces.push_back(rest);
        std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.time.begin; });
    }

    void write_explained(const analysis::Thread& thread, ctf::TimeRange time, const analysis::Table& causes) {
        json_.array([&] {
            json_.value(lists_.threads.add(thread));
            json_.value(elapsed(origin_, time.begin));
            json_.value(elapsed(origin_, time.end));
            json_.array([&] { write_cause_rows(causes, 0); });
        });
    }

    void write_cause_rows(const analysis::Table& causes, uint64_t depth) {
        for (size_t index = 0; index < std::min(causes.size(), depth == 0 ? max_causes : 2); ++index) {
            const analysis::Row cause = causes[index];
            const std::string doubt = cause.get<bool>("too_few_samples") ? ", by only a few samples" : "";
            const auto kind = std::ranges::find(analysis::cause_kind_names, cause.text("kind")) -
                              std::begin(analysis::cause_kind_names);
            json_.tuple(depth, kind, lists_.labels.add(cause.text("description") + doubt),
                        cause.number("ns"));
            if (const analysis::Table holder = cause.table("holder"); !holder.empty() && depth == 0)
                write_cause_rows(holder[0].table("causes"), depth + 1);
        }
    }

    io::JsonWriter& json_;
    analysis::Pass& pass_;
    Lists& lists_;
    int64_t origin_;
    ctf::TimeRange time_;
    analysis::CauseFinder finder_{pass_};
    /// The busiest first.
    std::vector<const ThreadHistory*> threads_;
};

}  // namespace

void write_profile(io::JsonWriter& json, analysis::Pass& pass, const analysis::Report& report,
                   const analysis::Overview& overview, analysis::Interval interval, Lists& lists,
                   std::vector<std::string>& omissions) {
    if (pass.histories().threads.empty()) return void(json.raw("null"));
    ProfileWriter writer(json, pass, interval, lists);
    if (const size_t left_out = writer.choose_threads(); left_out != 0)
        omissions.push_back("Left out: the states and stacks of " + text::count_of(left_out, "thread") +
                            " that ran least.");
    json.object([&] {
        lists.labels.allow(profile_label_capacity);
        json.key("causes").array([&] { writer.write_causes(report, overview); });
        json.key("states");
        writer.write_states();
        for (const bool is_on_cpu : {true, false}) {
            lists.labels.allow(profile_label_capacity);
            json.key(is_on_cpu ? "on_cpu" : "off_cpu");
            writer.write_stacks(is_on_cpu);
        }
    });
}

}  // namespace furrow::report::html
