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
            if (request_.selection.find_window) events_.range = request_.selection.find_window(catalog_);
            is_surveying_ = true;
            if (!catalog_.is_live()) request_.selection.threads.survey(catalog_);
            is_surveying_ = false;
            if (request_.debug_info)
                debug_fields_.emplace(*request_.debug_info, DebugFields::Format(request_.format),
                                      request_.style, catalog_);
            open_output();
            if (catalog_.is_live() || debug_fields_ || request_.selection.threads.is_narrow()) {
                print_in_order();
            } else {
                print_all();
            }
            output_->finish();
        }
        if (debug_fields_) {
            for (const std::string& line : debug_fields_->warnings()) notices_.warn(line);
        }
        notices_.report_damage();
        return !notices_.has_damage();
    }

private:
    void report(const ctf::Notice& notice) {
        if (is_surveying_) return;
        if (notice.kind != ctf::Notice::Kind::damage && output_) {
            notices_.progress.erase();
            output_->flush();
        }
        notices_.take(notice, [&](int64_t time) { return format_time(time, request_.style); });
    }

    void open_output() {
        ctf::refuse_to_overwrite(catalog_, "--output", request_.output);
        output_.emplace(request_.output, request_.catalog.follows);
        TextStyle& style = request_.style;
        style.is_for_terminal = is_terminal_ = output_->is_terminal();
        style.has_colour = output_->has_colour(request_.colour);
        if (request_.format == Format::text) times_.emplace(style);
    }

    void start_format() {
        std::vector<const ctf::EventLayout*> classes = catalog_.event_classes();
        ctf::Selector selector(events_);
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
        for (const std::string& line : ctf::Selector(events_).find_misspellings(catalog_.event_classes()))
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
        ctf::read_in_parallel(catalog_, events_, consumers, *this);
        notices_.progress.end();
        if (!has_printed_ && output_->is_open()) warn_of_missed_range();
    }

    /// A time of day is easily taken in another zone, or on another day, than was meant.
    void warn_of_missed_range() {
        if (!request_.selection.find_window) return;
        const std::optional<ctf::TimeRange> span = ctf::find_time_span(catalog_);
        const ctf::TimeRange& range = events_.range;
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
        // The events that describe mappings and name threads are needed even if they are not selected.
        const analysis::ThreadChoice& threads = request_.selection.threads;
        const bool reads_all = debug_fields_ || threads.is_narrow();
        analysis::Processes processes(locations_, {});
        ctf::PerClass<analysis::Binding> bindings;
        const ctf::Selection all_so_far{.range = {INT64_MIN, events_.range.end}};
        ctf::Cursor cursor(catalog_, reads_all ? all_so_far : events_);
        ctf::Selector selector(events_);
        std::optional<LinePrinter> printer;
        io::ByteBuffer line;
        for (;;) {
            for (const ctf::Event* event = nullptr;
                 output_->is_open() && (event = cursor.next()) != nullptr;) {
                if (reads_all) {
                    const analysis::Binding& binding =
                        bindings.get(*event->layout, [&] { return analysis::bind_event(*event->layout); });
                    const analysis::Thread& thread =
                        processes.take(*event, binding, event->time == ctf::no_time ? 0 : event->time);
                    if (!selector.accepts(*event) || !threads.has(thread)) continue;
                    if (debug_fields_) debug_fields_->describe(*event, binding, *thread.process);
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
        for (const std::string& line : threads.find_misses(processes.threads())) notices_.warn(line);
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
    ctf::Selection events_ = request_.selection.events;
    ctf::NoticePrinter notices_;
    std::optional<io::Output> output_;
    /// The notices will come again.
    bool is_surveying_ = false;
    bool is_terminal_ = false;
    bool has_printed_ = false;
    std::chrono::steady_clock::time_point flushed_at_;
    std::optional<TimeWriter> times_;
    /// The debug fields point to its modules.
    analysis::LocationTable locations_;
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
