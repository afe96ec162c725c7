#include "ctf/packed/frame_decoder.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "io/byte_reader.hpp"
#include "os/error.hpp"
#include "os/vectors.hpp"

namespace furrow::ctf::packed {
namespace {

using Cells = std::span<uint64_t>;

void require(bool holds, const char* fault) {
    if (!holds) throw Error(fault);
}

/// How one piece of each record of a shape is made.
struct Step {
    enum class Source : uint8_t { constant, column, shared_delta, recent, bytes };

    Source source = Source::column;
    uint8_t width = 0;
    uint8_t shift = 0;
    uint8_t group = 0;
    /// Whether a later piece may depend on this one.
    bool is_remembered = false;
    uint64_t constant = 0;
    const uint64_t* next = nullptr;
    const uint64_t* next_unseen = nullptr;
    const char* next_bytes = nullptr;
};

struct History {
    uint64_t latest;
    uint64_t count;
    uint64_t values[history_size];
};

class BodyDecoder {
public:
    void decode(std::string_view body, size_t size, io::ByteBuffer& bytes) {
        input_ = io::ByteReader(body);
        // Each cell of a piece stands for a byte at least. Records, dictionaries and unseen numbers take no
        // more.
        cells_.truncate(0);
        free_cells_ = {reinterpret_cast<uint64_t*>(cells_.reserve(3 * size * sizeof(uint64_t))), 3 * size};
        left_ = size;
        const uint64_t shape_count = input_.take_leb128();
        const Cells records = allocate(input_.take_leb128());
        require(shape_count <= records.size() && records.size() <= size, "it has more records than bytes");
        read_plain(records);
        std::vector<uint32_t> counts(shape_count);
        for (const uint64_t shape : records) {
            require(shape < shape_count, "a record has an unknown shape");
            ++counts[shape];
        }
        steps_.clear();
        starts_.assign(1, 0);
        for (const uint32_t count : counts) read_shape(count);
        require(left_ == 0 && input_.is_at_end() && !input_.has_failed(),
                "its columns do not add up to its size");
        prepare_steps();
        bytes.truncate(0);
        bytes.commit(assemble(records, bytes.reserve(size)));
    }

private:
    Cells allocate(uint64_t count) {
        require(count <= free_cells_.size(), "it has more numbers than bytes");
        return std::exchange(free_cells_, free_cells_.subspan(count)).first(count);
    }

    void account_for(uint64_t bytes) {
        require(bytes <= left_, "its columns add up to more than its size");
        left_ -= bytes;
    }

    /// Returns whether all are zero.
    bool read_planes(Cells cells, bool are_signed, uint64_t base = 0) {
        const uint64_t scale = input_.take_number(1);
        const uint64_t planes = input_.take_number(1);
        require(scale < 64 && planes <= 8, "a column has a scale or a width out of range");
        const std::string_view bytes = input_.take(planes * cells.size());
        require(!input_.has_failed(), "it ends within a column");
        if (planes == 0) {
            std::ranges::fill(cells, base);
            return true;
        }
        const auto* plane = reinterpret_cast<const uint8_t*>(bytes.data());
        uint64_t* __restrict const out = cells.data();
        const size_t count = cells.size();
        std::copy_n(plane, count, out);
        for (unsigned shift = 8; shift < 8 * planes; shift += 8) {
            plane += count;
            for (size_t index = 0; index < count; ++index) out[index] |= uint64_t{plane[index]} << shift;
        }
        if (are_signed) {
            for (size_t index = 0; index < count; ++index)
                out[index] = (out[index] >> 1U ^ (0 - (out[index] & 1U))) << scale;
        } else if (scale != 0 || base != 0) {
            for (size_t index = 0; index < count; ++index) out[index] = base + (out[index] << scale);
        }
        return false;
    }

    /// Returns whether all are the same.
    bool read_plain(Cells cells) { return read_planes(cells, false, input_.take_leb128()); }

    void read_deltas(Cells cells) {
        uint64_t sum = input_.take_leb128();
        read_planes(cells, true);
        for (uint64_t& cell : cells) cell = sum += cell;
    }

    void read_dictionary(Cells cells) {
        const Cells entries = allocate(input_.take_leb128());
        read_deltas(entries);
        read_planes(cells, false);
        for (uint64_t& cell : cells) {
            require(cell < entries.size(), "an index is beyond its dictionary");
            cell = entries[cell];
        }
    }

    void read_column(Cells cells, Step& step) {
        step.next = cells.data();
        const uint64_t coding = input_.take_number(1);
        require(coding <= static_cast<uint64_t>(Coding::recent), "a column has an unknown coding");
        switch (static_cast<Coding>(coding)) {
            case Coding::plain:
                if (read_plain(cells)) step.source = Step::Source::constant;
                return;
            case Coding::delta: return read_deltas(cells);
            case Coding::dictionary: return read_dictionary(cells);
            case Coding::shared_delta: {
                const uint64_t first = input_.take_leb128();
                read_planes(cells, true);
                cells[0] = first;
                step.source = Step::Source::shared_delta;
                return;
            }
            case Coding::recent: {
                read_planes(cells, false);
                const Cells unseen = allocate(static_cast<uint64_t>(std::ranges::count(cells, 0)));
                read_deltas(unseen);
                step.source = Step::Source::recent;
                step.next_unseen = unseen.data();
                return;
            }
        }
    }

    void read_shape(uint32_t count) {
        const uint64_t pieces = input_.take_leb128();
        require(count != 0 && pieces != 0, "a shape is unused or empty");
        for (uint64_t piece = 0; piece < pieces; ++piece) {
            const uint64_t width = input_.take_leb128(), shift = input_.take_leb128(),
                           group = input_.take_leb128();
            require(width <= 8 && shift < 64 && group < group_count, "a piece is out of range");
            Step& step = steps_.emplace_back(Step{.width = static_cast<uint8_t>(width),
                                                  .shift = static_cast<uint8_t>(shift),
                                                  .group = static_cast<uint8_t>(group),
                                                  .constant = input_.take_leb128()});
            const Cells cells = allocate(count);
            read_column(cells, step);
            account_for(width * count);
            if (width != 0) continue;
            require(step.source <= Step::Source::column, "lengths are coded as if they had a group");
            const size_t before = left_;
            for (const uint64_t length : cells) {
                require(length != 0, "a piece is empty");
                account_for(length);
            }
            step.source = Step::Source::bytes;
            step.next_bytes = input_.take(before - left_).data();
        }
        starts_.push_back(static_cast<uint32_t>(steps_.size()));
    }

    void prepare_steps() {
        bool is_needed[group_count] = {};
        for (const Step& step : steps_) {
            if (step.source != Step::Source::shared_delta && step.source != Step::Source::recent) continue;
            // A distance that reaches before the frame's start finds zeros.
            History& history = histories_[step.group];
            if (step.source == Step::Source::recent) history = {};
            history.latest = history.count = 0;
            is_needed[step.group] = true;
        }
        for (Step& step : steps_) {
            step.is_remembered = step.source != Step::Source::bytes && is_needed[step.group];
            if (step.source != Step::Source::constant) continue;
            if (step.is_remembered)
                step.source = Step::Source::column;
            else
                step.constant |= *step.next << step.shift;
        }
    }

    /// Writes up to seven bytes more than it should, which the buffer's slack allows.
    char* assemble(Cells records, char* __restrict out) {
        Step* const steps = steps_.data();
        const uint32_t* const starts = starts_.data();
        History* const histories = histories_.get();
        for (const uint64_t shape : records) {
            for (Step *step = steps + starts[shape], *end = steps + starts[shape + 1]; step != end; ++step) {
                uint64_t word = step->constant;
                if (step->source != Step::Source::constant) {
                    uint64_t value = *step->next++;
                    if (step->source == Step::Source::bytes) {
                        out = std::copy_n(std::exchange(step->next_bytes, step->next_bytes + value), value,
                                          out);
                        continue;
                    }
                    if (step->is_remembered) {
                        History& history = histories[step->group];
                        if (step->source == Step::Source::shared_delta) value += history.latest;
                        if (step->source == Step::Source::recent)
                            value = value == 0 ? *step->next_unseen++
                                               : history.values[(history.count - value) % history_size];
                        history.values[history.count++ % history_size] = history.latest = value;
                    }
                    word |= value << step->shift;
                }
                std::memcpy(out, &word, sizeof word);
                out += step->width;
            }
        }
        return out;
    }

    io::ByteReader input_{{}};
    io::ByteBuffer cells_;
    Cells free_cells_;
    /// The bytes of the frame that no column stands for yet.
    size_t left_ = 0;
    std::vector<Step> steps_;
    /// By shape: its first step. One more is the end.
    std::vector<uint32_t> starts_;
    /// By group. Only those in use are ever touched.
    std::unique_ptr<History[]> histories_ = std::make_unique_for_overwrite<History[]>(group_count);
};

}  // namespace

void decode_body(std::string_view body, size_t size, io::ByteBuffer& bytes) {
    thread_local BodyDecoder decoder;
    decoder.decode(body, size, bytes);
}

}  // namespace furrow::ctf::packed
