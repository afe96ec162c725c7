#include "analysis/profiles.hpp"

namespace furrow::analysis {
namespace {

constexpr size_t kept_instances = 10;

/// The first fields of the event that began a range, kept as cheaply as can be until it turns out to be slow.
class Opening {
public:
    void take(const ctf::Event& event, const std::vector<const ctf::Node*>& nodes, std::string& scratch) {
        for (size_t index = 0; index < nodes.size(); ++index) {
            const ctf::Field field = event.field(*nodes[index]);
            if (field.kind() == ctf::Kind::string) {
                const std::string_view text = field.text(scratch);
                words_[index] = std::min(text.size(), text_.size());
                // What is stored has slack after it, so that one move of a fixed size does.
                static_assert(sizeof text_ <= ctf::ByteBuffer::slack);
                if (text.data() == scratch.data()) {
                    text.copy(text_.data(), text_.size());
                } else {
                    std::memcpy(text_.data(), text.data(), text_.size());
                }
            } else {
                words_[index] =
                    field.kind() == ctf::Kind::real ? std::bit_cast<uint64_t>(field.real()) : field.integer();
            }
        }
        layout_ = event.layout;
    }

    void add_to(RangeReport::Instance& instance, const std::vector<const ctf::Node*>& nodes) const {
        for (size_t index = 0; index < nodes.size(); ++index) {
            const ctf::Node& node = *nodes[index];
            auto& value = instance.fields.emplace_back(node.name, words_[index]).second;
            if (node.kind == ctf::Kind::string) value = std::string(text_.data(), words_[index]);
            if (node.kind == ctf::Kind::real) value = std::bit_cast<double>(words_[index]);
            if (node.kind == ctf::Kind::integer && node.type->is_signed)
                value = static_cast<int64_t>(words_[index]);
        }
    }

    const ctf::EventLayout& layout() const { return *layout_; }

    /// The first numbers, and the first string.
    static std::vector<const ctf::Node*> choose_fields(const ctf::EventLayout& layout) {
        std::vector<const ctf::Node*> nodes;
        bool has_string = false;
        for (const ctf::Node& node : layout.payload.children) {
            // Such a name is that of a sequence's length.
            if (nodes.size() == most_fields || node.name.starts_with('_')) continue;
            if (node.kind <= ctf::Kind::real ||
                (node.kind == ctf::Kind::string && !std::exchange(has_string, true)))
                nodes.push_back(&node);
        }
        return nodes;
    }

private:
    static constexpr size_t most_fields = 4;

    const ctf::EventLayout* layout_ = nullptr;
    /// A number's bits, or the string's length.
    std::array<uint64_t, most_fields> words_{};
    std::array<char, 48> text_{};
};

class RangeProfile final : public Profile {
public:
    explicit RangeProfile(Walk& walk) : walk_(walk) {}

    Topics topics() const override { return {.ranges = true}; }

    void range_began(const Range& range, const ctf::Event& event) override {
        element(openings_, range.slot).take(event, fields_of(*event.layout), scratch_);
    }

    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override {
        Kind& kind = element(kinds_, range.name);
        if (event == nullptr) {
            ++kind.unfinished;
            return;
        }
        const uint64_t duration = elapsed(range.begin, end);
        kind.durations.add(duration);
        std::vector<Instance>& slowest = kind.slowest;
        if (slowest.size() == kept_instances && duration <= slowest.back().duration) [[likely]]
            return;
        if (slowest.size() == kept_instances) slowest.pop_back();
        slowest.insert(std::ranges::upper_bound(slowest, duration, std::greater(), &Instance::duration),
                       {duration, range.begin, range.thread, openings_[range.slot]});
    }

    void add_to(Report& report) override {
        std::vector<uint64_t> stray_ends = walk_.ranges().stray_ends();
        kinds_.resize(std::max(kinds_.size(), stray_ends.size()));
        if (kinds_.empty()) return;
        std::vector<RangeReport::Kind>& rows = report.ranges.emplace().ranges;
        for (uint32_t name = 0; name < kinds_.size(); ++name) {
            Kind& kind = kinds_[name];
            if (kind.durations.count() + kind.unfinished + element(stray_ends, name) == 0) continue;
            rows.push_back(
                {walk_.range_name(name), std::move(kind.durations), kind.unfinished, stray_ends[name]});
            for (const Instance& slow : kind.slowest) {
                rows.back().slowest.push_back({slow.duration, slow.begin, slow.thread});
                slow.opening.add_to(rows.back().slowest.back(), fields_of(slow.opening.layout()));
            }
        }
        sort_falling(rows, [](const RangeReport::Kind& row) { return row.durations.total(); });
    }

private:
    struct Instance {
        uint64_t duration;
        int64_t begin;
        const Thread* thread;
        Opening opening;
    };
    struct Kind {
        Distribution durations;
        uint64_t unfinished = 0;
        std::vector<Instance> slowest;
    };

    [[gnu::always_inline]] const std::vector<const ctf::Node*>& fields_of(const ctf::EventLayout& layout) {
        return fields_.get(layout, [&] {
            // ROCTx's message is the range's name already.
            const bool is_pair = walk_.vocabulary()[layout].meaning == Meaning::pair_begin;
            return is_pair ? Opening::choose_fields(layout) : std::vector<const ctf::Node*>();
        });
    }

    Walk& walk_;
    /// By name.
    std::vector<Kind> kinds_;
    /// By slot.
    std::vector<Opening> openings_;
    ctf::PerClass<std::vector<const ctf::Node*>> fields_;
    std::string scratch_;
};

}  // namespace

std::unique_ptr<Profile> range_profile(Walk& walk) { return std::make_unique<RangeProfile>(walk); }

}  // namespace furrow::analysis
