#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Reads CTF 1.8 and CTF 2 traces. C++17; link with the CMake target Furrow::reader, or -lfurrow-reader.
//
//     furrow::reader::Reader reader({"my-trace"});
//     while (const furrow::reader::Event* event = reader.next()) total += event->field("size").as_unsigned();
//
// Times are nanoseconds from the clock's origin, which for LTTng and Furrow is the Unix epoch.

namespace furrow::ctf {
struct Event;
struct Node;
}  // namespace furrow::ctf

#pragma GCC visibility push(default)
namespace furrow::reader {

/// No trace at a path, a mistake in a filter, or a field used as what it is not. Damage is a Notice instead.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// One value of an event, decoded when it is asked for. It, and any view that it gives, lasts as long as its
/// event. A variant or an optional appears as the field that it holds.
class Field {
public:
    enum class Kind : uint8_t {
        /// No such field, or an optional that is empty.
        none,
        /// Also a bit array.
        unsigned_integer,
        signed_integer,
        boolean,
        real,
        string,
        blob,
        structure,
        array,
    };

    Field() = default;

    Kind kind() const;
    explicit operator bool() const { return node_ != nullptr; }
    /// Empty unless it is a member of a structure.
    std::string_view name() const { return name_; }

    // Each throws an Error if the field is of another kind, or its value does not fit.
    /// Of any integer or a boolean.
    uint64_t as_unsigned() const;
    int64_t as_signed() const;
    /// Of any number.
    double as_real() const;
    /// A string up to its first zero, converted if it is stored in UTF-16 or UTF-32; or a blob's bytes.
    std::string as_string() const;

    /// The labels of an enumeration, or the flags of a bit array, that apply to the value.
    std::vector<std::string_view> labels() const;

    /// The members of a structure or the elements of an array; otherwise 0.
    size_t size() const;
    // These give a field of kind `none` where there is no such part, so that they can be chained.
    Field operator[](size_t index) const;
    Field operator[](std::string_view member) const;

private:
    friend struct Access;

    const ctf::Node* node_ = nullptr;
    const uint64_t* frame_ = nullptr;
    uintptr_t origin_ = 0;
    uint64_t shift_ = 0;
    std::string_view name_;
};

/// Lasts until its reader's next() is called again.
class Event {
public:
    std::string_view name() const;
    /// Nothing if its stream has no clock.
    std::optional<int64_t> time() const;
    /// From 0 (emergency) to 14 (debug).
    std::optional<int> log_level() const;

    /// A member of the payload.
    Field field(std::string_view name) const { return payload()[name]; }
    /// A member of the innermost context that has it, such as "vtid" or "cpu_id".
    Field context(std::string_view name) const;

    // Each is a structure, or of kind `none`.
    Field payload() const;
    Field specific_context() const;
    Field common_context() const;
    Field packet_context() const;

    /// An entry of its trace's environment, such as "hostname"; a number in decimal.
    std::optional<std::string> environment(std::string_view name) const;
    /// The stream file that holds it.
    const std::filesystem::path& file() const;

private:
    friend struct Access;

    const ctf::Event* event_ = nullptr;
};

struct Notice {
    enum class Kind : uint8_t { damage, warning, discarded_events, lost_packets };

    Kind kind = Kind::damage;
    std::filesystem::path file;
    /// One line for a user, which names the file.
    std::string message;
    /// Of a loss; 0 if events may have been discarded, but the trace does not say how many.
    uint64_t count = 0;
};

struct Options {
    /// Event names, with `*` for any text. Without any, every name matches.
    std::vector<std::string> patterns;
    std::vector<std::string> exclusions;
    /// An expression in the language of lttng-event-rule(7).
    std::string filter;
    /// Both ends are included.
    std::optional<int64_t> begin;
    std::optional<int64_t> end;
    /// Makes next() wait for events while the trace is being written.
    bool follow = false;
    /// Called from within the constructor and next(). What it throws is passed on, and ends the reading.
    std::function<void(const Notice&)> on_notice;
};

/// Gives the events of traces in the order of time. For one thread at a time; it starts none itself.
class Reader {
public:
    /// Each folder is searched for traces at any depth. Throws an Error.
    explicit Reader(std::vector<std::filesystem::path> folders, Options options = {});
    Reader(Reader&&) noexcept;
    Reader& operator=(Reader&&) noexcept;
    ~Reader();

    /// Null at the end. Damage is passed over: every intact event is given.
    const Event* next();

    // Of what has been read so far.
    bool is_damaged() const;
    uint64_t discarded_events() const;
    uint64_t lost_packets() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace furrow::reader
#pragma GCC visibility pop
