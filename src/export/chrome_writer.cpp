// The Trace Event Format of chrome://tracing, with one event on each line.

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "analysis/model/containers.hpp"
#include "export/track_writer.hpp"
#include "io/json_writer.hpp"

namespace furrow::exports {
namespace {

class ChromeWriter final : public TrackWriter {
public:
    ChromeWriter(io::Output& output, int64_t origin) : output_(output), json_({}, output), origin_(origin) {
        json_.open('{');
        json_.member("displayTimeUnit", "ns");
        json_.key("otherData").object([&] { json_.member("origin_ns", std::to_string(origin)); });
        json_.key("traceEvents").open('[');
    }

    void describe_process(uint32_t process, int32_t pid, std::string_view name) override {
        describe("process_name", analysis::element(processes_, process) = {pid}, name);
    }

    void describe_thread(uint32_t thread, uint32_t process, int32_t tid, std::string_view name) override {
        describe("thread_name", analysis::element(threads_, thread) = {processes_[process].pid, tid}, name);
    }

    void begin(const Mark& mark) override {
        add_event('B', mark.time, threads_[mark.thread], [&] { add_mark(mark); });
    }

    void end(int64_t time, uint32_t thread, const ctf::Event* event) override {
        add_event('E', time, threads_[thread], [&] { add_fields(event); });
    }

    void begin_overlapping(const Mark& mark, uint64_t id) override {
        const AsyncSlice& slice =
            async_slices_[id] = {threads_[mark.thread], fmt::format("{:#x}", ++async_count_), mark.category,
                                 std::string(mark.name)};
        add_async_event('b', mark.time, slice, mark.event);
    }

    void end_overlapping(int64_t time, uint64_t id, const ctf::Event* event) override {
        if (const auto slice = async_slices_.extract(id)) add_async_event('e', time, slice.mapped(), event);
    }

    void hold(const Mark& mark, int64_t end) override {
        // No range has this id.
        begin_overlapping(mark, 0);
        end_overlapping(end, 0, nullptr);
    }

    void instant(const Mark& mark) override {
        add_event('i', mark.time, threads_[mark.thread], [&] {
            json_.key("s").plain("t");
            add_mark(mark);
        });
    }

    void counter(const CounterSample& sample) override {
        const double* real = std::get_if<double>(&sample.value);
        if (real != nullptr && !std::isfinite(*real)) return;  // JSON has no such numbers.
        char digits[io::longest_number];
        char* const end = real != nullptr ? io::write_json_real(digits, *real, false)
                                          : io::write_signed(digits, std::get<int64_t>(sample.value));
        add_event('C', sample.time, processes_[sample.process], [&] {
            json_.member("name", sample.name);
            json_.key("args").object([&] {
                json_.key(sample.is_in_bytes ? "bytes" : "value").raw({digits, end});
            });
        });
    }

    void loss(const LossMark& mark) override {
        add_event('i', mark.time, {0, 0}, [&] {
            json_.key("s").plain("g");
            add_mark({.category = Category::loss, .name = mark.name});
            json_.key("args").object([&] {
                json_.member("count", mark.count);
                json_.member("within_ns", mark.window);
            });
        });
    }

    void finish() override {
        json_.break_line();
        json_.close(']');
        json_.close('}');
        output_.write_through("\n");
    }

private:
    struct Track {
        int32_t pid = 0;
        std::optional<int32_t> tid = {};
    };
    /// Viewers pair the end of an asynchronous slice with its beginning by all of these.
    struct AsyncSlice {
        Track track;
        std::string id;
        Category category = Category::event;
        std::string name;
    };

    /// `fill()` writes the members that depend on the phase.
    template <typename Fill>
    void add_event(char phase, int64_t time, const Track& track, const Fill& fill) {
        const uint64_t nanoseconds = analysis::elapsed(origin_, time);
        char microseconds[io::longest_number];
        char* end = io::write_decimal(microseconds, nanoseconds / 1000);
        *end++ = '.';
        for (const uint64_t unit : {100, 10, 1}) *end++ = static_cast<char>('0' + nanoseconds / unit % 10);
        json_.break_line();
        json_.object([&] {
            json_.key("ph").plain({&phase, 1});
            json_.key("ts").raw({microseconds, end});
            json_.member("pid", track.pid);
            if (track.tid) json_.member("tid", *track.tid);
            fill();
        });
    }

    void add_async_event(char phase, int64_t time, const AsyncSlice& slice, const ctf::Event* event) {
        add_event(phase, time, slice.track, [&] {
            json_.key("id").plain(slice.id);
            add_mark({.category = slice.category, .name = slice.name, .event = event});
        });
    }

    void describe(std::string_view what, const Track& track, std::string_view name) {
        add_event('M', origin_, track, [&] {
            json_.member("name", what);
            json_.key("args").object([&] { json_.member("name", name); });
        });
    }

    void add_mark(const Mark& mark) {
        json_.key("cat").plain(category_names[static_cast<size_t>(mark.category)]);
        json_.member("name", mark.name);
        add_fields(mark.event);
    }

    /// The fields are printed as in JSON Lines, by a plan that is compiled once for each event class.
    void add_fields(const ctf::Event* event) {
        if (event == nullptr) return;
        const view::Plan& plan = plans_.get(*event->layout, [&] {
            view::Plan made(",\"args\":");
            view::add_json_object(made, annotated_fields(*event->layout));
            return made;
        });
        plan.print(*event, output_.buffer());
    }

    io::Output& output_;
    io::JsonWriter json_;
    int64_t origin_;
    std::vector<Track> processes_;
    std::vector<Track> threads_;
    /// The open ones, by the id that begin_overlapping() got.
    std::unordered_map<uint64_t, AsyncSlice> async_slices_;
    uint64_t async_count_ = 0;
    ctf::PerClass<view::Plan> plans_;
};

}  // namespace

std::unique_ptr<TrackWriter> chrome_writer(io::Output& output, int64_t origin) {
    return std::make_unique<ChromeWriter>(output, origin);
}

}  // namespace furrow::exports
