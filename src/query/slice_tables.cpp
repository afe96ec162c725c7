// What has a begin and an end in a thread: ranges, calls, waits, holds and states.
#include "analysis/profiles/causes.hpp"
#include "query/derived_table.hpp"
#include "query/field_columns.hpp"

namespace furrow::query {
namespace {

using analysis::elapsed;
using analysis::element;
using analysis::Pass;
using analysis::Role;
using analysis::Thread;

class RangeRows final : public analysis::Observer {
public:
    RangeRows(const Pass& pass, Rows& rows, const Table& table, const FieldColumns& fields)
        : pass_(pass), rows_(rows), table_(table), fields_(fields) {}

    analysis::Topics topics() const override { return {.ranges = true}; }

    void range_began(const analysis::Range& range, const ctf::Event& event) override {
        io::ByteBuffer& opening = element(openings_, range.slot);
        opening.truncate(0);
        RowWriter row(opening, cell_count_, 0);
        reader_of(event).fill(event, row);
    }

    void range_ended(const analysis::Range& range, int64_t end, const ctf::Event* event) override {
        if (event != nullptr) add(range, end, *event, {openings_[range.slot].data(), cell_count_});
    }

    void range_was_open(const analysis::Range& range, int64_t end, const ctf::Event& event) override {
        add(range, end, event, {});
    }

private:
    FieldColumns::Reader& reader_of(const ctf::Event& event) {
        return readers_.get(*event.layout,
                            [&] { return fields_.reader(*event.layout, table_.columns, rows_.request()); });
    }

    void add(const analysis::Range& range, int64_t end, const ctf::Event& event, RowView opening) {
        rows_.begin() << pass_.range_name(range.name) << range.begin << end
                      << elapsed(range.begin, end) - range.left_out << *range.thread << range.is_doubtful;
        for (size_t cell = 0; opening && cell < cell_count_; ++cell) {
            if (opening[cell].tag != Cell::Tag::null) rows_.writer().set(cell, opening[cell]);
        }
        reader_of(event).fill_rest(event, rows_.writer());
        rows_.end();
    }

    const Pass& pass_;
    Rows& rows_;
    const Table& table_;
    const FieldColumns& fields_;
    size_t cell_count_ = rows_.request().columns.size();
    ctf::PerClass<FieldColumns::Reader> readers_;
    /// By slot: a row with the fields of the begin.
    std::vector<io::ByteBuffer> openings_;
};

std::unique_ptr<Table> range_table(const Database& database) {
    auto table = std::make_unique<DerivedTable>(
        database, "ranges", "a range that has both its ends, with the fields of those",
        std::initializer_list<std::vector<Column>>{{{"name"}},
                                                   span_columns(),
                                                   owner_columns(database),
                                                   {{"is_doubtful", Type::boolean, false, true}}},
        nullptr);
    std::vector<const ctf::EventLayout*> classes = database.catalog().event_classes();
    std::erase_if(classes, [&](const ctf::EventLayout* layout) {
        const Role role = database.vocabulary()[*layout].role;
        return role != Role::pair_begin && role != Role::pair_end;
    });
    // A kernel's trace pairs hundreds of events, and SQLite takes 2,000 columns.
    constexpr size_t max_names = 500;
    std::set<std::string> names;
    for (const ctf::EventLayout* layout : classes) {
        for (const analysis::FlatField& field : analysis::flat_fields(*layout)) {
            if (names.size() < max_names) names.insert(field.name);
        }
    }
    const auto wants = [names](const ctf::EventLayout&, const analysis::FlatField& field) {
        const bool is_there_already = field.name == "duration_ns" ||
                                      (field.is_context() && (field.name == "vpid" || field.name == "vtid"));
        return !field.is_in_packet() && !is_there_already && names.contains(field.name);
    };
    table->fill = [own = table.get(), fields = FieldColumns(classes, table->columns, wants)](Pass& pass,
                                                                                             Rows& rows) {
        RangeRows observer(pass, rows, *own, fields);
        pass.run({&observer});
    };
    const analysis::Vocabulary& vocabulary = database.vocabulary();
    table->may_have_rows =
        !classes.empty() || vocabulary.has(Role::range_push) || vocabulary.has(Role::range_start);
    return table;
}

class CallRows final : public analysis::Observer {
public:
    CallRows(Pass& pass, Rows& rows) : pass_(pass), rows_(rows) {}

    analysis::Topics topics() const override { return {.calls = true}; }

    void call_began(const Thread& thread, const analysis::Call& call) override {
        element(stacks_, thread.number).push_back({call.function});
    }

    void call_ended(const Thread& thread, const analysis::Call& call, int64_t end) override {
        std::vector<Open>& stack = stacks_[thread.number];
        const uint64_t time = elapsed(call.begin, end) - call.left_out;
        const uint64_t self_time = time - std::min(time, stack.back().time_of_callees);
        stack.pop_back();
        if (!stack.empty()) stack.back().time_of_callees += time;
        if (call.is_inherited || call.is_suspended) return;
        // Of the parts before a fiber was suspended, only the total is known.
        const bool is_resumed = call.earlier_time != 0 && call.begin > pass_.span().begin;
        const auto name = [&] { return name_of(call.function); };
        const auto caller = [&] {
            return stack.empty() ? std::string_view() : name_of(stack.back().function);
        };
        rows_.begin() << name << call.begin << end << call.earlier_time + time
                      << (is_resumed ? Cell() : Cell::of(self_time)) << stack.size() << caller;
        rows_.place([&] { return &pass_.function_of(call.function); }) << thread;
        rows_.end();
    }

private:
    struct Open {
        analysis::LocationId function;
        uint64_t time_of_callees = 0;
    };

    std::string_view name_of(analysis::LocationId function) {
        std::string& name = element(names_, function);
        if (name.empty()) name = pass_.function_of(function).name();
        return name;
    }

    Pass& pass_;
    Rows& rows_;
    /// By thread.
    std::vector<std::vector<Open>> stacks_;
    /// By location id.
    std::vector<std::string> names_;
};

class LockRows final : public analysis::Observer {
public:
    enum class Kind : uint8_t { waits, holds };

    LockRows(Pass& pass, Rows& rows, Kind kind) : pass_(pass), rows_(rows), kind_(kind) {}

    analysis::Topics topics() const override { return {.locks = true, .histories = kind_ == Kind::waits}; }

    void lock_waited(const analysis::LockSpan& wait, analysis::WaitOutcome outcome) override {
        constexpr const char* outcomes[] = {"acquired", "contended", "failed", "unfinished"};
        if (kind_ == Kind::waits) add(wait, outcomes[static_cast<size_t>(outcome)]);
    }

    void lock_held(const analysis::LockSpan& hold, bool is_finished) override {
        if (kind_ == Kind::holds) add(hold, is_finished ? "released" : "unfinished");
    }

private:
    void add(const analysis::LockSpan& span, const char* outcome) {
        const auto name = [&]() -> std::string_view {
            std::string& known = element(names_, span.lock);
            if (known.empty()) known = pass_.lock_name(span.lock);
            return known;
        };
        rows_.begin() << name_of(span.kind) << name << span.begin << span.end << elapsed(span.begin, span.end)
                      << outcome;
        rows_.place([&] { return symbols::own_frame(pass_.frames_of(span.site)); }) << *span.thread;
        rows_.end();
    }

    Pass& pass_;
    Rows& rows_;
    Kind kind_;
    /// By lock.
    std::vector<std::string> names_;
};

/// Those that a profile has seen. Where the trace has the operations on locks, those have told of their
/// waits.
void add_blocking_calls(Pass& pass, Rows& rows) {
    using analysis::Awaited;
    analysis::CauseFinder finder(pass);
    const bool has_locks = pass.vocabulary().has(Role::lock_result);
    for (const analysis::ThreadHistory& history : pass.histories().threads) {
        for (const analysis::Wait& wait : history.waits) {
            const int64_t begin = std::max(wait.begin, pass.span().begin),
                          end = std::min(wait.end, pass.span().end);
            if (!history.is_chosen || begin > end ||
                (has_locks && wait.kind >= Awaited::mutex && wait.kind <= Awaited::condition))
                continue;
            rows.begin() << shm::awaited_names[static_cast<size_t>(wait.kind)]
                         << [&] { return finder.target_of(wait); } << begin << end << elapsed(begin, end)
                         << (wait.has_timed_out ? "failed" : "");
            rows.place([&] { return symbols::own_frame(finder.frames_of(wait.stack)); })
                << *history.thread << [&] { return id_of_stack(pass, wait.stack); };
            rows.end();
        }
    }
}

void add_states(Pass& pass, Rows& rows) {
    Bystander observer({.histories = true});
    pass.run({&observer});
    analysis::CauseFinder finder(pass);
    const ctf::TimeRange time = pass.span();
    for (const analysis::ThreadHistory& history : pass.histories().threads) {
        if (!history.is_chosen) continue;
        for (const analysis::StateSpan& span : history.spans_in(time)) {
            const analysis::StackNumber stack =
                span.state == analysis::ThreadState::running ? 0 : finder.stack_during(history, span, time);
            rows.begin() << analysis::cause_kind_names[static_cast<size_t>(kind_of(history, span))] <<
                [&] { return finder.activity_of(history, span); } << std::max(span.begin, time.begin)
                         << std::min(span.end, time.end) << span.time_in(time);
            rows.place([&] { return symbols::own_frame(finder.frames_of(stack)); })
                << *history.thread << [&] { return id_of_stack(pass, stack); };
            rows.end();
        }
    }
}

}  // namespace

void add_slice_tables(const Database& database, Tables& tables) {
    const analysis::Vocabulary& vocabulary = database.vocabulary();
    const std::vector<Column> owner = owner_columns(database), stack{{"stack_id", Type::int64}};
    const auto add = [&](DerivedTable table, bool may_have_rows) {
        tables.emplace_back(std::make_unique<DerivedTable>(std::move(table)))->may_have_rows = may_have_rows;
    };
    tables.push_back(range_table(database));

    std::vector<Column> definition = place_columns();
    definition[0].is_hidden = true;
    add({database,
         "calls",
         "a call of a function",
         {{{"name"}},
          span_columns(),
          {{"self_ns", Type::int64}, {"depth", Type::uint32}, {"caller"}},
          definition,
          owner},
         [](Pass& pass, Rows& rows) {
             CallRows observer(pass, rows);
             pass.look_ahead();
             pass.run({&observer});
         }},
        vocabulary.has(Role::function_entry));
    const bool has_locks = vocabulary.has(Role::lock_result) || vocabulary.has(Role::lock_attempt);
    add({database,
         "waits",
         "a wait for a lock, or a blocking call that a profile has seen",
         {{{"kind"}, {"target"}}, span_columns(), {{"outcome"}}, place_columns(), owner, stack},
         [](Pass& pass, Rows& rows) {
             LockRows observer(pass, rows, LockRows::Kind::waits);
             look_ahead_for_names(pass, rows, {.locks = true});
             pass.run({&observer});
             add_blocking_calls(pass, rows);
         }},
        has_locks || vocabulary.has(Role::thread_state));
    add({database,
         "holds",
         "a time for which a lock was held",
         {{{"kind"}, {"target"}}, span_columns(), {{"outcome"}}, place_columns(), owner},
         [](Pass& pass, Rows& rows) {
             LockRows observer(pass, rows, LockRows::Kind::holds);
             look_ahead_for_names(pass, rows, {.locks = true});
             pass.run({&observer});
         }},
        has_locks);
    add({database,
         "states",
         "a time for which a thread ran, waited or was preempted",
         {{{"kind"}, {"activity"}}, span_columns(), place_columns(), owner, stack},
         add_states},
        vocabulary.has(Role::thread_state));
}

}  // namespace furrow::query
