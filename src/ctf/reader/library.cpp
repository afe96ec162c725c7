// The installed interface, <furrow/reader.hpp>. It hides the layouts, so that they can change.

#include <furrow/reader.hpp>

#include <thread>

#include "ctf/reader/cursor.hpp"
#include "ctf/reader/summary.hpp"
#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::reader {

struct Access {
    static Field wrap(const ctf::Field& outer) {
        Field field;
        if (outer) field.name_ = outer.node().name;
        if (const ctf::Field inner = outer.unwrapped())
            std::tie(field.node_, field.frame_, field.origin_, field.shift_) = inner.parts();
        return field;
    }
    static ctf::Field unwrap(const Field& field) {
        return {field.node_, field.frame_, field.origin_, field.shift_};
    }
    static void point(Event& event, const ctf::Event* at) { event.event_ = at; }
};

namespace {

[[noreturn]] void refuse(const Field& field, const std::string& wanted) {
    const std::string subject =
        field.name().empty() ? "the field" : "the field " + text::in_quotes(field.name());
    throw Error(subject + (field ? " is not " + wanted : " is missing"));
}

uint64_t whole_number(const Field& field) {
    const Field::Kind kind = field.kind();
    if (kind == Field::Kind::boolean) return Access::unwrap(field).bits() != 0 ? 1 : 0;
    if (kind != Field::Kind::unsigned_integer && kind != Field::Kind::signed_integer)
        refuse(field, "an integer");
    return Access::unwrap(field).integer();
}

ctf::Selection selection_of(const Options& options) {
    const bool has_range = options.begin || options.end;
    return {options.patterns,
            options.exclusions,
            options.filter.empty() ? "" : filter::compile(options.filter),
            // An event without a time is in no range.
            {std::max(options.begin.value_or(INT64_MIN), has_range ? ctf::no_time + 1 : ctf::no_time),
             options.end.value_or(INT64_MAX)}};
}

/// The tools' own exceptions are not part of the interface.
template <typename Action>
auto translating_errors(Action action) {
    try {
        return action();
    } catch (const furrow::Error& error) {
        throw Error(error.what());
    }
}

}  // namespace

Field::Kind Field::kind() const {
    if (node_ == nullptr) return Kind::none;
    switch (node_->kind) {
        case ctf::Kind::boolean: return Kind::boolean;
        case ctf::Kind::real: return Kind::real;
        case ctf::Kind::string: return Kind::string;
        case ctf::Kind::blob: return Kind::blob;
        case ctf::Kind::structure: return Kind::structure;
        case ctf::Kind::array: return Kind::array;
        default: return node_->type->is_signed ? Kind::signed_integer : Kind::unsigned_integer;
    }
}

uint64_t Field::as_unsigned() const {
    const uint64_t value = whole_number(*this);
    if (value > INT64_MAX && kind() == Kind::signed_integer) refuse(*this, "0 or more");
    return value;
}

int64_t Field::as_signed() const {
    const uint64_t value = whole_number(*this);
    if (value > INT64_MAX && kind() == Kind::unsigned_integer) refuse(*this, "less than 2^63");
    return static_cast<int64_t>(value);
}

double Field::as_real() const {
    switch (kind()) {
        case Kind::real: return Access::unwrap(*this).real();
        case Kind::signed_integer: return static_cast<double>(as_signed());
        case Kind::unsigned_integer:
        case Kind::boolean: return static_cast<double>(as_unsigned());
        default: refuse(*this, "a number");
    }
}

std::string Field::as_string() const {
    if (kind() == Kind::blob) return std::string(Access::unwrap(*this).bytes());
    if (kind() != Kind::string) refuse(*this, "a string");
    std::string scratch;
    return std::string(Access::unwrap(*this).text(scratch));
}

std::vector<std::string_view> Field::labels() const {
    std::vector<std::string_view> labels;
    if (node_ == nullptr) return labels;
    for (const ctf::Mapping& mapping : node_->type->mappings) {
        if (ctf::applies(mapping, node_->kind, Access::unwrap(*this).integer()))
            labels.emplace_back(mapping.label);
    }
    return labels;
}

size_t Field::size() const {
    if (kind() == Kind::structure) return node_->children.size();
    return kind() == Kind::array ? Access::unwrap(*this).size() : 0;
}

Field Field::operator[](size_t index) const {
    if (index >= size()) return {};
    const ctf::Field whole = Access::unwrap(*this);
    return Access::wrap(kind() == Kind::array ? whole.element(index) : whole.member(node_->children[index]));
}

Field Field::operator[](std::string_view member) const {
    return Access::wrap(Access::unwrap(*this).member(member));
}

std::string_view Event::name() const { return event_->name(); }

std::optional<int64_t> Event::time() const {
    return event_->time == ctf::no_time ? std::nullopt : std::optional(event_->time);
}

std::optional<int> Event::log_level() const {
    const std::optional<int64_t> level = event_->layout->type->log_level;
    return level ? std::optional(static_cast<int>(*level)) : std::nullopt;
}

Field Event::context(std::string_view name) const {
    for (const ctf::Field& scope :
         {event_->specific_context(), event_->common_context(), event_->packet_context()}) {
        if (const ctf::Field field = scope.member(name)) return Access::wrap(field);
    }
    return {};
}

Field Event::payload() const { return Access::wrap(event_->payload()); }
Field Event::specific_context() const { return Access::wrap(event_->specific_context()); }
Field Event::common_context() const { return Access::wrap(event_->common_context()); }
Field Event::packet_context() const { return Access::wrap(event_->packet_context()); }

std::optional<std::string> Event::environment(std::string_view name) const {
    return event_->file->trace->layout->type.environment_text(name);
}

const std::filesystem::path& Event::file() const { return event_->file->path; }

struct Reader::State {
    State(std::vector<std::filesystem::path> folders, const Options& options)
        : on_notice(options.on_notice),
          catalog(std::move(folders), [this](const ctf::Notice& notice) { report(notice); },
                  {.follows = options.follow}),
          cursor(catalog, selection_of(options)) {}

    void report(const ctf::Notice& notice) {
        static_assert(int(Notice::Kind::lost_packets) == int(ctf::Notice::Kind::lost_packets));
        is_damaged |= notice.kind == ctf::Notice::Kind::damage;
        losses.add(notice);
        if (on_notice)
            on_notice({Notice::Kind(notice.kind), notice.file, describe(notice, ctf::format_seconds),
                       notice.count});
    }

    const ctf::Event* wait_for_event() {
        for (;;) {
            const ctf::Event* found = cursor.next();
            if (found != nullptr || cursor.is_finished()) return found;
            std::this_thread::sleep_for(ctf::Cursor::polling_interval);
            cursor.refresh();
        }
    }

    std::function<void(const Notice&)> on_notice;
    bool is_damaged = false;
    ctf::Tally losses;
    /// Also while the cursor is at work, because an exception leaves it in no defined state.
    bool has_ended = false;
    Event event;
    // Last, because they report to the members above while they are made.
    ctf::Catalog catalog;
    ctf::Cursor cursor;
};

Reader::Reader(std::vector<std::filesystem::path> folders, Options options)
    : state_(translating_errors([&] { return std::make_unique<State>(std::move(folders), options); })) {}

Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

const Event* Reader::next() {
    if (std::exchange(state_->has_ended, true)) return nullptr;
    const ctf::Event* found = translating_errors([&] { return state_->wait_for_event(); });
    if (found == nullptr) return nullptr;
    state_->has_ended = false;
    Access::point(state_->event, found);
    return &state_->event;
}

bool Reader::is_damaged() const { return state_->is_damaged; }
uint64_t Reader::discarded_events() const { return state_->losses.discarded; }
uint64_t Reader::lost_packets() const { return state_->losses.lost_packets; }

}  // namespace furrow::reader
