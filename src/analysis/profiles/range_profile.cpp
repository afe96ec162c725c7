#include "analysis/model/grouping.hpp"
#include "analysis/profiles/profile.hpp"
#include "analysis/profiles/typical_causes.hpp"

namespace furrow::analysis {
namespace {

struct RangeReport {
    struct Instance {
        uint64_t duration = 0;
        int64_t begin = 0;
        /// Later than `duration` says if its thread has waited for the collector.
        int64_t end = 0;
        const Thread* thread = nullptr;
        /// The context that has the thread's id, such as "vtid". Empty if there is none, or if another thread
        /// ended the range.
        std::string thread_context = {};
        /// The first few numbers and strings of the event that began it, by name. Long strings are cut short.
        FieldValues fields = {};
        /// Longest first. Empty unless the trace has a profile.
        std::vector<Cause> causes = {};
    };
    struct Kind {
        std::string name;
        /// Only ranges with both ends in the trace count here.
        Distribution durations = {};
        uint64_t unfinished = 0;
        uint64_t stray_ends = 0;
        /// Slowest first.
        std::vector<Instance> slowest = {};
        std::optional<Comparison> comparison = {};
        /// In a profile, those that were still open when their process was last seen. Oldest first.
        std::vector<Instance> open = {};
        /// Null without --by.
        const Grouping::Group* group = nullptr;
    };

    /// Most time first.
    std::vector<Kind> ranges;
    /// Those of the unfinished ones whose ends may be in the trace, after a gap.
    uint64_t interrupted = 0;
};

Schema<RangeReport> range_schema() {
    using Instance = RangeReport::Instance;
    using Kind = RangeReport::Kind;
    const auto instances =
        Schema<Instance>()
            .add("duration_ns", Type::duration, &Instance::duration)
            .add("begin_ns", Type::time, &Instance::begin)
            .add("end_ns", Type::time, &Instance::end)
            .add("thread", Type::thread, &Instance::thread)
            .add("fields", Type::fields, [](const Instance& instance) { return &instance.fields; })
            .nest("causes", Type::whole_list, &Instance::causes, cause_schema())
            .add_for_layouts("thread_context", Type::text, &Instance::thread_context);
    const auto kinds =
        Schema<Kind>()
            .include(std::identity(), grouped_name_schema<Kind>())
            .add("count", Type::count, [](const Kind& kind) { return kind.durations.count(); })
            .add("total_ns", Type::duration, [](const Kind& kind) { return kind.durations.total(); })
            .add("unfinished", Type::count, &Kind::unfinished)
            .add("unmatched_ends", Type::count, &Kind::stray_ends)
            .include(&Kind::durations, duration_schema())
            .nest("slowest", Type::list, &Kind::slowest, instances)
            .nest("open", Type::list, &Kind::open, instances)
            .nest("comparison", Type::record, &Kind::comparison, comparison_schema());
    return Schema<RangeReport>()
        .add("interrupted", Type::count, &RangeReport::interrupted)
        .nest("ranges", Type::list, &RangeReport::ranges, kinds);
}

/// The first fields of the event that began a range, kept as cheaply as can be until it turns out to be slow.
class Opening {
public:
    struct Fields {
        std::vector<FieldReader> numbers = {};
        const ctf::Node* text = nullptr;
    };

    [[gnu::always_inline]] void take(const ctf::Event& event, const Fields& fields) {
        uint64_t* word = words_.data();
        for (const FieldReader& place : fields.numbers) *word++ = place.read(event);
        layout_ = event.layout;
        if (fields.text == nullptr) return;
        // The reader's buffers are padded, so a copy of a fixed size is safe.
        static_assert(sizeof text_ <= io::ByteBuffer::slack);
        const std::string_view bytes = event.field(*fields.text).bytes();
        length_ = bytes.size();
        std::memcpy(text_.data(), bytes.data(), text_.size());
    }

    void add_to(RangeReport::Instance& instance, const Fields& fields) const {
        for (size_t index = 0; index < fields.numbers.size(); ++index) {
            const ctf::Node& node = *fields.numbers[index];
            const uint64_t bits = words_[index];
            auto& value = instance.fields.emplace_back(node.name, bits).second;
            if (node.kind == ctf::Kind::real) {
                value = node.spare_bits == 0 ? std::bit_cast<double>(bits)
                                             : std::bit_cast<float>(static_cast<uint32_t>(bits));
            } else if (node.type->is_signed) {
                value = static_cast<int64_t>(bits << node.spare_bits) >> node.spare_bits;
            }
        }
        if (fields.text == nullptr) return;
        const std::string_view text(text_.data(), std::min(length_, text_.size()));
        instance.fields.emplace_back(fields.text->name, std::string(text.substr(0, text.find('\0'))));
    }

    /// Null if the begin is not in the trace.
    const ctf::EventLayout* layout() const { return layout_; }

    /// The first numbers, and the first string.
    static Fields choose_fields(const ctf::EventLayout& layout) {
        Fields fields;
        for (const ctf::Node& node : layout.payload.children) {
            const bool is_number =
                node.kind < ctf::Kind::real || (node.kind == ctf::Kind::real && node.type->bits >= 32);
            // A name with an underscore is that of a sequence's length.
            if (is_number && fields.numbers.size() < max_fields && !node.name.starts_with('_'))
                fields.numbers.emplace_back(&node);
            if (node.kind == ctf::Kind::string && node.type->encoding == ctf::Encoding::utf8 &&
                fields.text == nullptr)
                fields.text = &node;
        }
        return fields;
    }

private:
    static constexpr size_t max_fields = 4;

    const ctf::EventLayout* layout_ = nullptr;
    std::array<uint64_t, max_fields> words_{};
    size_t length_ = 0;
    std::array<char, 48> text_{};
};

class RangeProfile final : public Profile {
public:
    explicit RangeProfile(Pass& pass) : pass_(pass), kept_instances_(pass.options().slow_instances) {
        for (const ctf::EventLayout* layout : pass.catalog().event_classes()) {
            const Binding& binding = pass.vocabulary()[*layout];
            element(fields_, layout->number) =
                binding.role == Role::pair_begin
                    ? Opening::choose_fields(*layout)
                    : Opening::Fields{.text = is_roctx(binding) ? binding.name : FieldReader()};
        }
    }

    Topics topics() const override { return {.ranges = true, .histories = has_profile_}; }

    void range_began(const Range& range, const ctf::Event& event) override {
        element(openings_, range.slot).take(event, fields_[event.layout->number]);
        if (!grouping_.is_used()) return;
        element(group_values_, range.slot).clear();
        grouping_.read(*range.thread, event, group_values_[range.slot]);
    }

    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override {
        const uint32_t number =
            grouping_.is_used() ? group_of(range, event, group_values_[range.slot]) : name_of(range);
        Kind& kind = element(kinds_, number);
        if (event == nullptr) {
            ++kind.unfinished;
            if (has_profile_ && end == range.thread->process->end && end - range.begin >= shortest_hang)
                push(kind.open,
                     {elapsed(range.begin, end), range.begin, end, range.thread, nullptr,
                      openings_[range.slot]},
                     kept_instances_);
            return;
        }
        const uint64_t duration = elapsed(range.begin, end) - range.left_out;
        if (range.is_doubtful) [[unlikely]]
            return set_aside(doubts_[number], kind,
                             instance_of(range, duration, *event, openings_[range.slot]));
        kind.durations.add(duration);
        if (has_profile_ && is_in_one_thread(range, *event)) [[unlikely]]
            kind.sample.add({range.thread, {range.begin, end}, range.left_out});
        if (duration >= kind.threshold) [[unlikely]]
            keep(kind, instance_of(range, duration, *event, openings_[range.slot]));
    }

    void range_was_open(const Range& range, int64_t end, const ctf::Event& event) override {
        Grouping::Values values;
        count(element(kinds_, grouping_.is_used() ? group_of(range, &event, values) : name_of(range)),
              instance_of(range, elapsed(range.begin, end), event, {}));
    }

    std::optional<Table> finish() override {
        std::vector<uint64_t> stray_ends = count_stray_ends();
        kinds_.resize(std::max(kinds_.size(), stray_ends.size()));
        if (kinds_.empty()) return std::nullopt;
        for (const auto& [name, doubts] : doubts_) settle(doubts, kinds_[name]);
        result_.interrupted += pass_.ranges().interrupted();
        std::vector<RangeReport::Kind>& rows = result_.ranges;
        const Histories& histories = pass_.histories();
        CauseFinder finder(pass_);
        for (uint32_t number = 0; number < kinds_.size(); ++number) {
            Kind& kind = kinds_[number];
            if (kind.durations.count() + kind.unfinished + element(stray_ends, number) == 0) continue;
            const Grouping::Group* const group = grouping_.is_used() ? &grouping_[number] : nullptr;
            const uint32_t name = group != nullptr ? group->name : number;
            const bool is_rest = name == RangeTracker::max_names;
            rows.push_back({is_rest ? "(all further names)" : pass_.range_name(name),
                            std::move(kind.durations), kind.unfinished, stray_ends[number]});
            rows.back().group = group;
            if (!histories.threads.empty()) rows.back().comparison = kind.sample.compare(finder, histories);
            for (std::vector<Instance>* heap : {&kind.slowest, &kind.open})
                std::ranges::sort_heap(*heap, is_slower);
            for (const Instance& slow : kind.slowest) {
                RangeReport::Instance& row = rows.back().slowest.emplace_back(row_of(slow, is_rest));
                if (histories.threads.empty()) continue;
                // What the first thread did after it had handed the work on explains nothing.
                row.causes =
                    slow.thread_context != nullptr
                        ? causes_of(slow, finder)
                        : std::vector<Cause>{{.activity = "in several threads", .duration = slow.duration}};
            }
            for (const Instance& open : kind.open)
                rows.back().open.emplace_back(row_of(open, is_rest)).causes = causes_of(open, finder);
        }
        sort_descending(rows, [](const RangeReport::Kind& row) { return row.durations.total(); });
        return range_schema().table(result_);
    }

private:
    /// Nanoseconds. Whatever ends a program catches some ranges in the middle.
    static constexpr int64_t shortest_hang = 100'000'000;

    struct Instance {
        uint64_t duration;
        int64_t begin;
        int64_t end;
        const Thread* thread;
        const ctf::Node* thread_context;
        Opening opening;
    };
    struct Kind {
        Distribution durations;
        uint64_t unfinished = 0;
        /// A heap, with the quickest of them in front.
        std::vector<Instance> slowest;
        /// The shortest duration that would get into `slowest`.
        uint64_t threshold = 0;
        RangeSample sample;
        /// A heap too.
        std::vector<Instance> open;
    };

    struct Doubts {
        Distribution durations;
        /// A heap, as in Kind. All others have been counted.
        std::vector<Instance> longest;
    };

    bool is_in_one_thread(const Range& range, const ctf::Event& end) const {
        return range.thread->tid == pass_.vocabulary()[*end.layout].tid.read(end);
    }

    RangeReport::Instance row_of(const Instance& instance, bool is_rest) const {
        RangeReport::Instance row{
            instance.duration, instance.begin, instance.end, instance.thread,
            instance.thread_context != nullptr ? std::string(instance.thread_context->name) : ""};
        // ROCTx's message is otherwise the range's name already.
        if (const ctf::EventLayout* layout = instance.opening.layout();
            layout != nullptr && (is_rest || !is_roctx(pass_.vocabulary()[*layout])))
            instance.opening.add_to(row, fields_[layout->number]);
        return row;
    }

    std::vector<Cause> causes_of(const Instance& instance, CauseFinder& finder) const {
        return finder.causes_of(
            Stretch{pass_.histories().of(*instance.thread), {instance.begin, instance.end}},
            elapsed(instance.begin, instance.end) - instance.duration);
    }

    static bool is_roctx(const Binding& binding) {
        return binding.role == Role::range_push || binding.role == Role::range_start;
    }
    static bool is_slower(const Instance& left, const Instance& right) {
        return left.duration != right.duration ? left.duration > right.duration : left.begin < right.begin;
    }

    static uint32_t name_of(const Range& range) { return std::min(range.name, RangeTracker::max_names); }

    /// The end gives the fields that the begin lacks.
    [[gnu::noinline]] uint32_t group_of(const Range& range, const ctf::Event* end, Grouping::Values& values) {
        if (end != nullptr) grouping_.read(*range.thread, *end, values);
        return grouping_.number_of(name_of(range), values);
    }

    /// Indexed as `kinds_` is.
    std::vector<uint64_t> count_stray_ends() {
        const std::vector<uint64_t>& by_name = pass_.ranges().stray_ends();
        if (!grouping_.is_used()) return by_name;
        std::vector<uint64_t> counts;
        for (uint32_t name = 0; name < by_name.size(); ++name) {
            if (by_name[name] != 0)
                element(counts, grouping_.number_of(name, Grouping::Values(pass_.options().groups.size()))) =
                    by_name[name];
        }
        return counts;
    }

    Instance instance_of(const Range& range, uint64_t duration, const ctf::Event& end,
                         const Opening& opening) const {
        const FieldReader& tid = pass_.vocabulary()[*end.layout].tid;
        return {duration,
                range.begin,
                static_cast<int64_t>(static_cast<uint64_t>(range.begin) + duration + range.left_out),
                range.thread,
                range.thread->tid == tid.read(end) ? tid : FieldReader(),
                opening};
    }

    /// Returns the quickest if there are then more than `limit`, and takes it out.
    static std::optional<Instance> push(std::vector<Instance>& heap, const Instance& instance, size_t limit) {
        heap.push_back(instance);
        std::ranges::push_heap(heap, is_slower);
        if (heap.size() <= limit) return std::nullopt;
        std::ranges::pop_heap(heap, is_slower);
        const Instance quickest = heap.back();
        heap.pop_back();
        return quickest;
    }

    [[gnu::noinline]] void keep(Kind& kind, const Instance& instance) const {
        push(kind.slowest, instance, kept_instances_);
        if (kind.slowest.size() == kept_instances_) kind.threshold = kind.slowest.front().duration + 1;
    }

    void count(Kind& kind, const Instance& instance) const {
        kind.durations.add(instance.duration);
        if (instance.duration >= kind.threshold) keep(kind, instance);
    }

    /// A wrong pair lasts as long as its thread was away, so only the longest can be wrong enough to matter.
    [[gnu::noinline]] void set_aside(Doubts& doubts, Kind& kind, const Instance& instance) const {
        constexpr size_t most_wrong_pairs = 1024;
        doubts.durations.add(instance.duration);
        if (const std::optional<Instance> quick = push(doubts.longest, instance, most_wrong_pairs))
            count(kind, *quick);
    }

    /// Counts those that are usual, or no longer than one which is certain.
    void settle(const Doubts& doubts, Kind& kind) {
        const uint64_t limit = std::max(kind.durations.count() != 0 ? kind.durations.max() : 0,
                                        4 * doubts.durations.quantile(500));
        for (const Instance& instance : doubts.longest) {
            if (instance.duration <= limit) {
                count(kind, instance);
            } else {
                ++kind.unfinished;
                ++result_.interrupted;
            }
        }
    }

    Pass& pass_;
    size_t kept_instances_;
    bool has_profile_ = pass_.vocabulary().has(Role::thread_state);
    Grouping grouping_{pass_.options().groups, pass_.catalog().event_classes()};
    /// By slot.
    std::vector<Grouping::Values> group_values_;
    /// Both by name, or by group.
    std::vector<Kind> kinds_;
    std::map<uint32_t, Doubts> doubts_;
    /// By slot.
    std::vector<Opening> openings_;
    /// By class.
    std::vector<Opening::Fields> fields_;
    RangeReport result_;
};

}  // namespace

std::unique_ptr<Profile> range_profile(Pass& pass) { return std::make_unique<RangeProfile>(pass); }

}  // namespace furrow::analysis
