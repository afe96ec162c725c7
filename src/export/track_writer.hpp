#pragma once

#include <memory>
#include <string_view>
#include <variant>

#include "io/output.hpp"
#include "view/lines/json_format.hpp"

#include "symbols/frame.hpp"

namespace furrow::exports {

enum class Category : uint8_t { call, range, lock, event, loss, state };
constexpr std::string_view category_names[] = {"call", "range", "lock", "event", "loss", "state"};

/// The start of a slice, or an instant.
struct Mark {
    int64_t time = 0;
    uint32_t thread = 0;
    Category category = Category::event;
    std::string_view name;
    /// In the source; empty if it is not known.
    std::string_view file = {};
    uint32_t line = 0;
    /// The event whose fields go with it, if any.
    const ctf::Event* event = nullptr;
};

struct CounterSample {
    int64_t time = 0;
    uint32_t process = 0;
    std::string_view name;
    std::variant<int64_t, double> value;
    bool is_in_bytes = false;
};

struct LossMark {
    int64_t time = 0;
    /// Such as "events lost".
    std::string_view name;
    uint64_t count = 0;
    /// In nanoseconds: the loss happened within this long after `time`.
    uint64_t window = 0;
};

/// A timeline viewer's file format. Processes and threads have small numbers, and are described before they
/// are used, and again when their names change. Each method throws a SystemError if the output fails.
class TrackWriter {
public:
    virtual ~TrackWriter() = default;

    virtual void describe_process(uint32_t process, int32_t pid, std::string_view name) = 0;
    virtual void describe_thread(uint32_t thread, uint32_t process, int32_t tid, std::string_view name) = 0;

    /// These nest within their thread. Viewers add the fields of the `event` at the end, if any, to the
    /// slice's.
    virtual void begin(const Mark& mark) = 0;
    virtual void end(int64_t time, uint32_t thread, const ctf::Event* event) = 0;
    /// These need not. No two open ones have the same `id`.
    virtual void begin_overlapping(const Mark& mark, uint64_t id) = 0;
    virtual void end_overlapping(int64_t time, uint64_t id, const ctf::Event* event) = 0;

    /// A slice beside its thread's others. It is reported when it ends, and need not nest.
    virtual void hold(const Mark& mark, int64_t end) = 0;

    /// A thread's states come in order, after all else of it, and do not overlap.
    virtual void state(const Mark& mark, int64_t end) { hold(mark, end); }
    /// So do its samples, if the format has those.
    virtual void sample(int64_t /*time*/, uint32_t /*thread*/, const symbols::Frames& /*stack*/) {}

    virtual void instant(const Mark& mark) = 0;
    virtual void counter(const CounterSample& sample) = 0;
    virtual void loss(const LossMark& mark) = 0;
    virtual void finish() = 0;
};

std::unique_ptr<TrackWriter> perfetto_writer(io::Output& output);
/// Its times count from `origin`, since a double cannot hold the nanoseconds of a date.
std::unique_ptr<TrackWriter> chrome_writer(io::Output& output, int64_t origin);

/// The payload's fields; then, as "context.NAME", the event's contexts that its track does not already tell.
std::vector<view::NamedField> annotated_fields(const ctf::EventLayout& layout);

}  // namespace furrow::exports
