#include "view/listing.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "ctf/reader/cursor.hpp"
#include "ctf/reader/input_guard.hpp"
#include "ctf/reader/time_span.hpp"
#include "os/error.hpp"
#include "view/lines/csv_format.hpp"
#include "view/lines/json_format.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::view {
namespace {

using Format = ListingRequest::Format;

constexpr std::chrono::milliseconds polling_interval = ctf::Cursor::polling_interval;

/// A pager may be drawing on the terminal at the other end.
bool is_standard_output_a_pipe() {
    struct stat status {};
    return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

class Listing final : public ctf::RecordConsumer {
public:
    Listing(ListingRequest request, ctf::Messages messages)
        : request_(std::move(request)),
          notices_(messages),
          catalog_(
              request_.paths, [this](const ctf::Notice& notice) { report(notice); }, request_.catalog) {}

    bool run() {
        if (!catalog_.traces().empty() || catalog_.is_live()) {
            resolve_range();
            if (request_.debug_info)
                debug_fields_.emplace(*request_.debug_info, DebugFields::Format(request_.format),
                                      request_.style);
            open_output();
            if (catalog_.is_live() || debug_fields_) {
                print_in_order();
            } else {
                print_all();
            }
            output_->flush();
        }
        if (debug_fields_) {
            for (const std::string& line : debug_fields_->warnings()) notices_.warn(line);
        }
        notices_.report_damage();
        return !notices_.has_damage();
    }

private:
    void report(const ctf::Notice& notice) {
        if (notice.kind != ctf::Notice::Kind::damage && output_) {
            notices_.progress.erase();
            output_->flush();
        }
        notices_.take(notice, [&](int64_t time) { return format_time(time, request_.style); });
    }

    void resolve_range() {
        const auto& [begin, end] = std::tie(request_.begin, request_.end);
        if (!begin && !end) return;
        const auto classes = catalog_.event_classes();
        if (!classes.empty() && std::none_of(classes.begin(), classes.end(), [](const auto* layout) {
                return layout->stream->clock.has_value();
            })) {
            throw Error("the trace has no clock, so its events are in no time range");
        }
        int64_t first = 0;
        if ((begin && begin->needs_date()) || (end && end->needs_date())) {
            first = ctf::find_first_time(catalog_).value_or(std::time(nullptr) * int64_t{1'000'000'000});
        }
        ctf::TimeRange& range = request_.selection.range;
        range.begin = begin ? begin->resolve(first) : ctf::no_time + 1;
        if (end) range.end = end->resolve(first);
        if (range.begin > range.end) throw UsageError("the time range ends before it begins");
    }

    void open_output() {
        ctf::refuse_to_overwrite(catalog_, "--output", request_.output);
        output_.emplace(request_.output);
        TextStyle& style = request_.style;
        style.is_for_terminal = is_terminal_ = output_->is_terminal();
        style.has_colour = output_->has_colour(request_.colour);
        if (request_.format == Format::text) times_.emplace(style);
    }

    void start_format() {
        std::vector<const ctf::EventLayout*> classes = catalog_.event_classes();
        ctf::Selector selector(request_.selection);
        std::erase_if(classes, [&](const ctf::EventLayout* layout) { return !selector.may_accept(*layout); });
        const std::string* const debug_info = debug_fields_ ? &debug_fields_->text() : nullptr;
        const bool names_hosts = catalog_.hosts().size() > 1;
        format_ = request_.format == Format::text ? text_format(request_.style, debug_info)
                  : request_.format == Format::csv
                      ? csv_format(classes, catalog_.is_live(), names_hosts, debug_info)
                      : json_lines_format(names_hosts, debug_info);
        output_->buffer().append(format_->heading());
    }

    void warn_of_misspellings() {
        for (const std::string& line :
             ctf::Selector(request_.selection).find_misspellings(catalog_.event_classes()))
            notices_.warn(line);
    }

    void print_all() {
        warn_of_misspellings();
        start_format();
        std::vector<LinePrinter> printers(ctf::reader_thread_count(), LinePrinter(*format_));
        std::vector<ctf::EventConsumer*> consumers;
        consumers.reserve(printers.size());
        for (LinePrinter& printer : printers) consumers.push_back(&printer);
        if (request_.output || !is_standard_output_a_pipe()) notices_.progress.start(catalog_.bytes());
        ctf::read_in_parallel(catalog_, request_.selection, consumers, *this);
        notices_.progress.end();
        if (!has_printed_ && output_->is_open()) warn_of_missed_range();
    }

    /// A time of day is easily taken in another zone, or on another day, than was meant.
    void warn_of_missed_range() {
        if (!request_.begin && !request_.end) return;
        const std::optional<ctf::TimeRange> span = ctf::find_time_span(catalog_);
        const ctf::TimeRange& range = request_.selection.range;
        if (!span || (range.begin <= span->end && range.end >= span->begin)) return;
        TextStyle style = request_.style;
        if (style.clock != TextStyle::Clock::seconds) style.clock = TextStyle::Clock::date;
        const std::string miss = range.begin > span->end ? "begins at " + format_time(range.begin, style)
                                                         : "ends at " + format_time(range.end, style);
        notices_.warn("the time range " + miss + ", but the events are from " +
                      format_time(span->begin, style) + " to " + format_time(span->end, style));
    }

    /// On one thread, for a trace that grows or for what depends on earlier events.
    void print_in_order() {
        // The debug fields need the events that describe mappings, even if those are not selected.
        const ctf::Selection all_so_far{.range = {INT64_MIN, request_.selection.range.end}};
        ctf::Cursor cursor(catalog_, debug_fields_ ? all_so_far : request_.selection);
        ctf::Selector selector(request_.selection);
        std::optional<LinePrinter> printer;
        io::ByteBuffer line;
        for (;;) {
            for (const ctf::Event* event = nullptr;
                 output_->is_open() && (event = cursor.next()) != nullptr;) {
                if (debug_fields_) {
                    debug_fields_->take(*event);
                    if (!selector.accepts(*event)) continue;
                    debug_fields_->describe(*event);
                }
                // The format is made as late as possible, so that CSV has columns for the classes known by
                // then.
                if (!format_) start_format();
                if (!printer) printer.emplace(*format_);
                line.truncate(0);
                if (!ctf::add_record(*event, *printer, line)) continue;
                const auto* record = reinterpret_cast<const ctf::Record*>(line.data());
                consume({&record, 1});
            }
            output_->flush();
            notices_.report_damage();
            if (cursor.is_finished()) break;
            output_->pause(polling_interval);
            if (!output_->is_open()) return;
            cursor.refresh();
        }
        if (!format_) start_format();
        warn_of_misspellings();
        if (!has_printed_ && !request_.catalog.follows) warn_of_missed_range();
    }

    bool consume(std::span<const ctf::Record* const> records) override {
        if (is_terminal_) notices_.progress.erase();
        has_printed_ = true;
        os::run_with_best_vectors(
            [](Listing * self, std::span<const ctf::Record* const> all)
                __attribute__((always_inline)) { self->print(all); },
            this, records);
        return output_->is_open();
    }

    [[gnu::always_inline]] void print(std::span<const ctf::Record* const> records) {
        constexpr size_t capacity = io::Output::capacity;
        io::ByteBuffer& buffer = output_->buffer();
        TimeWriter* const times = times_ ? &*times_ : nullptr;
        char* out = buffer.reserve(2 * capacity + TimeWriter::longest);
        const char* const full = buffer.data() + capacity;
        for (const ctf::Record* record : records) {
            const std::string_view bytes = record->bytes();
            if (times != nullptr) out = times->write(out, record->time, record->cycles);
            const bool is_long = bytes.size() > capacity;
            if (!is_long) [[likely]]
                out = io::copy_padded(out, bytes);
            if (out < full && !is_long) [[likely]]
                continue;
            buffer.commit(out);
            output_->write_through(is_long ? bytes : "");
            out = buffer.data();
        }
        buffer.commit(out);
    }

    bool note_progress(uint64_t bytes) override {
        // A search shows what it has found so far, and ends early if nobody reads on.
        if (const auto now = std::chrono::steady_clock::now(); now - flushed_at_ > polling_interval) {
            flushed_at_ = now;
            output_->flush();
            output_->pause({});
        }
        notices_.progress.update(bytes);
        return output_->is_open();
    }

    ListingRequest request_;
    ctf::NoticePrinter notices_;
    std::optional<io::Output> output_;
    bool is_terminal_ = false;
    bool has_printed_ = false;
    std::chrono::steady_clock::time_point flushed_at_;
    std::optional<TimeWriter> times_;
    std::optional<DebugFields> debug_fields_;
    std::unique_ptr<LineFormat> format_;
    /// Last, because it reports to the members above while it is made.
    ctf::Catalog catalog_;
};

}  // namespace

bool list_events(ListingRequest request, ctf::Messages messages) {
    return Listing(std::move(request), messages).run();
}

}  // namespace furrow::view
