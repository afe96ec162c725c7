#include "ctf/reader/cursor.hpp"

#include "ctf/reader/stream_scanner.hpp"
#include "os/clock.hpp"

namespace furrow::ctf {
namespace {

/// Refreshes for which a live stream waits for the metadata of an event before it reports damage.
constexpr unsigned max_stalls = 50;

int64_t wall_clock() { return static_cast<int64_t>(os::read_clock(CLOCK_REALTIME)); }

}  // namespace

/// The reading of one stream.
class Cursor::Input {
public:
    Input(const Stream& stream, TimeRange range, Window::Settings window)
        : stream_(stream), scanner_(stream, range, window.keeps_file_open), reader_(window) {}

    bool has_event() const { return has_event_; }
    const Event& event() const { return reader_.event(); }
    const StreamScanner& scanner() const { return scanner_; }

    bool advance(Selector& selector, const NoticeHandler& report) {
        return advance(selector, report, [](const Event&) { return false; });
    }

    /// Goes on past the events for which `takes` returns true.
    template <typename Takes>
    [[gnu::always_inline]] bool advance(Selector& selector, const NoticeHandler& report, Takes takes) {
        const auto is_unwanted = [&](const Event& event) __attribute__((always_inline)) {
            if (times_.steps_back(event.time)) [[unlikely]]
                report(TimeChecker::warning(stream_, *event.file, event.packet_offset, event.time));
            return !selector.accepts(event) || takes(event);
        };
        for (;;) {
            if (!is_open_ && !open_packet(report)) [[unlikely]]
                return has_event_ = false;
            const PacketReader::Outcome outcome = reader_.read_while(is_unwanted);
            if (outcome == PacketReader::Outcome::event) [[likely]]
                return has_event_ = true;
            if (!get_past(outcome, report)) return has_event_ = false;
        }
    }

private:
    bool is_unbounded() const { return !packet_->header.packet_bits && !packet_->header.content_bits; }

    /// Deals with the end of a packet or a fault in it. False if the writer may yet supply what is missing:
    /// metadata, or the rest of a stream without packets.
    bool get_past(PacketReader::Outcome outcome, const NoticeHandler& report) {
        const StreamFile& file = *packet_->file;
        const bool is_fault = outcome == PacketReader::Outcome::fault;
        const bool lacks_metadata = is_fault && reader_.lacks_metadata();
        const bool can_go_on = (is_unbounded() && file.size > packet_->offset + packet_->size) ||
                               (lacks_metadata && file.trace->layout != opened_with_);
        const bool must_wait =
            !can_go_on && file.trace->is_live && (lacks_metadata ? ++stalls_ <= max_stalls : is_unbounded());
        is_stalled_ = can_go_on || must_wait;
        is_open_ = is_fault && !is_stalled_;
        if (is_open_) report(reader_.recover());
        return !must_wait;
    }

    bool open_packet(const NoticeHandler& report) {
        PacketReader::Mark mark = reader_.mark();
        if (!std::exchange(is_stalled_, false)) {
            std::vector<Notice> notices;
            packet_ = scanner_.next(notices);
            for (const Notice& notice : notices) report(notice);
            if (!packet_) return false;
            mark.position = 0;
            stalls_ = 0;
        } else if (is_unbounded()) {
            packet_->size =
                std::max(packet_->size, packet_->file->size - std::min(packet_->offset, packet_->file->size));
            packet_->content_bits = packet_->size * 8;
            scanner_.skip_rest_of_file();
        }
        opened_with_ = packet_->file->trace->layout;
        reader_.open(stream_, *packet_, mark);
        return is_open_ = true;
    }

    const Stream& stream_;
    StreamScanner scanner_;
    PacketReader reader_;
    TimeChecker times_;
    std::optional<Packet> packet_;
    std::shared_ptr<const TraceLayout> opened_with_;
    bool is_open_ = false;
    bool has_event_ = false;
    /// The packet is to be opened again at the same place.
    bool is_stalled_ = false;
    unsigned stalls_ = 0;
};

Cursor::Cursor(Catalog& catalog, Selection selection)
    : catalog_(catalog),
      selection_(std::move(selection)),
      selector_(selection_),
      refreshed_at_(wall_clock()) {
    start_idle_inputs();
}

Cursor::~Cursor() = default;

void Cursor::start_idle_inputs() {
    const auto& streams = catalog_.streams();
    constexpr size_t memory = 16 << 20;
    constexpr size_t open_streams = 16;
    while (inputs_.size() < streams.size()) {
        const Window::Settings window{std::clamp<size_t>(memory / streams.size(), 2 << 10, 128 << 10),
                                      inputs_.size() < open_streams};
        inputs_.push_back(std::make_unique<Input>(*streams[inputs_.size()], selection_.range, window));
    }
    for (size_t number = 0; number < inputs_.size(); ++number) {
        Input& input = *inputs_[number];
        if (!input.has_event() && input.advance(selector_, catalog_.report()))
            heap_.push({input.event().time, number});
    }
}

/// Times far from now are not from a running tracer's wall clock, so waiting would not order them.
bool Cursor::must_wait(int64_t time) const {
    return catalog_.is_live() && time > refreshed_at_ - writing_delay && time < refreshed_at_ + writing_delay;
}

const Event* Cursor::next() {
    if (std::exchange(top_is_spent_, false)) {
        const size_t number = heap_.top().stream;
        Input& input = *inputs_[number];
        if (input.advance(selector_, catalog_.report())) {
            heap_.replace_top({input.event().time, number});
        } else {
            heap_.pop();
        }
    }
    if (heap_.empty() || must_wait(heap_.top().time)) return nullptr;
    top_is_spent_ = true;
    return &inputs_[heap_.top().stream]->event();
}

void Cursor::drain(EventSink& sink) {
    while (!heap_.empty()) {
        const size_t number = heap_.top().stream;
        Input& input = *inputs_[number];
        if (!std::exchange(top_is_spent_, false)) sink.take(input.event());
        const auto takes = [&sink, until = heap_.top_lasts_until()](const Event& event) {
            if (event.time > until) return false;
            sink.take(event);
            return true;
        };
        if (input.advance(selector_, catalog_.report(), takes)) {
            heap_.replace_top({input.event().time, number});
        } else {
            heap_.pop();
        }
    }
}

bool Cursor::is_finished() const {
    const auto is_past_range = [](const auto& input) { return input->scanner().is_past_range(); };
    return heap_.empty() &&
           (!catalog_.is_live() ||
            (!inputs_.empty() && std::all_of(inputs_.begin(), inputs_.end(), is_past_range)));
}

void Cursor::refresh() {
    refreshed_at_ = wall_clock();
    catalog_.refresh();
    start_idle_inputs();
}

uint64_t Cursor::progress() const {
    uint64_t bytes = 0;
    for (const auto& input : inputs_) bytes += input->scanner().progress();
    return bytes;
}

}  // namespace furrow::ctf
