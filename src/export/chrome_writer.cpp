// The Trace Event Format of chrome://tracing, with one event on each line.

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "export/track_writer.hpp"
#include "io/formatting.hpp"

namespace furrow::exports {
namespace {

class ChromeWriter final : public TrackWriter {
public:
    ChromeWriter(io::Output& output, int64_t origin)
        : output_(output), buffer_(output.buffer()), origin_(origin) {
        buffer_.append(fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"origin_ns":"{}"}},)", origin));
        buffer_.append("\"traceEvents\":[");
    }

    void describe_process(uint32_t process, int32_t pid, std::string_view name) override {
        if (process >= processes_.size()) processes_.resize(size_t{process} + 1);
        processes_[process] = fmt::format(",\"pid\":{}", pid);
        describe("process_name", processes_[process], name);
    }

    void describe_thread(uint32_t thread, uint32_t process, int32_t tid, std::string_view name) override {
        if (thread >= threads_.size()) threads_.resize(size_t{thread} + 1);
        threads_[thread] = fmt::format("{},\"tid\":{}", processes_[process], tid);
        describe("thread_name", threads_[thread], name);
    }

    void begin(const Mark& mark) override { add_mark('B', mark, ""); }

    void end(int64_t time, uint32_t thread, const ctf::Event* event) override {
        open('E', time, threads_[thread]);
        add_fields(event);
        close();
    }

    void begin_overlapping(const Mark& mark, uint64_t id) override {
        const std::string key = fmt::format(",\"id\":\"{:#x}\"", ++overlapping_count_);
        add_mark('b', mark, key);
        endings_[id] =
            fmt::format(R"({}{},"cat":"{}","name":{})", threads_[mark.thread], key,
                        category_names[static_cast<size_t>(mark.category)], io::json_string(mark.name));
    }

    void end_overlapping(int64_t time, uint64_t id, const ctf::Event* event) override {
        const auto ending = endings_.extract(id);
        if (!ending) return;
        open('e', time, ending.mapped());
        add_fields(event);
        close();
    }

    void hold(const Mark& mark, int64_t end) override {
        // No range has this id.
        begin_overlapping(mark, 0);
        end_overlapping(end, 0, nullptr);
    }

    void instant(const Mark& mark) override { add_mark('i', mark, R"(,"s":"t")"); }

    void counter(const CounterSample& sample) override {
        const double* real = std::get_if<double>(&sample.value);
        if (real != nullptr && !std::isfinite(*real)) return;  // JSON has no such numbers.
        open('C', sample.time, processes_[sample.process]);
        add_name(sample.name);
        buffer_.append(sample.is_in_bytes ? R"(,"args":{"bytes":)" : R"(,"args":{"value":)");
        char* const out = buffer_.reserve(io::longest_number);
        buffer_.commit(real != nullptr ? io::write_json_real(out, *real, false)
                                       : io::write_signed(out, std::get<int64_t>(sample.value)));
        buffer_.append('}');
        close();
    }

    void loss(const LossMark& mark) override {
        open('i', mark.time, R"(,"pid":0,"tid":0,"s":"g","cat":"loss")");
        add_name(mark.name);
        buffer_.append(fmt::format(R"(,"args":{{"count":{},"within_ns":{}}})", mark.count, mark.window));
        close();
    }

    void finish() override {
        buffer_.append("\n]}\n");
        output_.flush();
    }

private:
    void describe(std::string_view what, std::string_view owner, std::string_view name) {
        open('M', origin_, owner);
        buffer_.append(fmt::format(R"(,"name":"{}","args":{{"name":{}}})", what, io::json_string(name)));
        close();
    }

    /// `members` are more of the object's, each after a comma.
    void open(char phase, int64_t time, std::string_view members) {
        buffer_.append(std::exchange(separator_, ",\n{\"ph\":\""));
        buffer_.append(phase);
        buffer_.append("\",\"ts\":");
        const uint64_t elapsed =
            static_cast<uint64_t>(std::max(time, origin_)) - static_cast<uint64_t>(origin_);
        char* out = io::write_decimal(buffer_.reserve(io::longest_number), elapsed / 1000);
        *out++ = '.';
        for (const uint64_t unit : {100, 10, 1}) *out++ = static_cast<char>('0' + elapsed / unit % 10);
        buffer_.commit(out);
        buffer_.append(members);
    }

    void close() {
        buffer_.append('}');
        output_.flush_if_full();
    }

    void add_string(std::string_view text) {
        // The quick writer reads a little past the end.
        padded_.truncate(0);
        padded_.append(text);
        padded_.reserve(1);
        buffer_.commit(
            io::write_json_string(buffer_.reserve(io::string_growth * text.size() + 2), padded_.view()));
    }

    void add_name(std::string_view name) {
        buffer_.append(",\"name\":");
        add_string(name);
    }

    void add_mark(char phase, const Mark& mark, std::string_view members) {
        open(phase, mark.time, threads_[mark.thread]);
        buffer_.append(members);
        buffer_.append(",\"cat\":\"");
        buffer_.append(category_names[static_cast<size_t>(mark.category)]);
        buffer_.append('"');
        add_name(mark.name);
        add_fields(mark.event);
        close();
    }

    void add_fields(const ctf::Event* event) {
        if (event == nullptr) return;
        const view::Plan& plan = plans_.get(*event->layout, [&] {
            view::Plan made(",\"args\":");
            view::add_json_object(made, annotated_fields(*event->layout));
            return made;
        });
        plan.print(*event, buffer_, scratch_);
    }

    io::Output& output_;
    io::ByteBuffer& buffer_;
    int64_t origin_;
    std::string_view separator_ = "\n{\"ph\":\"";
    /// The members that name each.
    std::vector<std::string> processes_;
    std::vector<std::string> threads_;
    /// The members that pair the end of each open overlapping slice with its beginning.
    std::unordered_map<uint64_t, std::string> endings_;
    uint64_t overlapping_count_ = 0;
    ctf::PerClass<view::Plan> plans_;
    io::ByteBuffer padded_;
    std::string scratch_;
};

}  // namespace

std::unique_ptr<TrackWriter> chrome_writer(io::Output& output, int64_t origin) {
    return std::make_unique<ChromeWriter>(output, origin);
}

}  // namespace furrow::exports
