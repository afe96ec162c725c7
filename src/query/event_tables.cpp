// A table for each name of event, and one of all events.
#include <cmath>

#include "ctf/reader/parallel_reader.hpp"
#include "query/database.hpp"
#include "query/field_columns.hpp"
#include "view/lines/json_format.hpp"

namespace furrow::query {
namespace {

/// The first columns of each of these tables. The others up to `fields` are only in the one of all events.
enum OwnColumn : uint8_t { time_column, host_column, name_column, pid_column, tid_column, fields_column };

/// As a pattern that matches nothing else.
std::string escaped(std::string_view name) {
    std::string pattern;
    for (const char letter : name) pattern.append(letter == '*' || letter == '\\' ? 1 : 0, '\\') += letter;
    return pattern;
}

/// Narrows `range` to the times that the request's comparisons allow, or a little more.
void narrow(ctf::TimeRange& range, const ScanRequest& request) {
    using enum Comparison::Operator;
    for (const Comparison& each : request.comparisons) {
        if (request.columns[each.index] != time_column || !each.number.is_number() ||
            std::isnan(each.number.number()))
            continue;
        const auto time =
            static_cast<int64_t>(std::clamp<long double>(each.number.number(), INT64_MIN, INT64_MAX));
        if (each.operation == equal || each.operation >= greater) range.begin = std::max(range.begin, time);
        if (each.operation == equal || each.operation == less || each.operation == less_or_equal)
            range.end = std::min(range.end, time);
    }
}

class EventTable final : public Table {
public:
    /// Without `classes`, it is the table of all events.
    EventTable(const Database& database, std::string own_name,
               const std::vector<const ctf::EventLayout*>& classes)
        : Table(std::move(own_name), {{"time_ns", Type::int64},
                                      {"host", Type::text, false, database.catalog().hosts().size() <= 1}}),
          database_(database),
          fields_(classes, columns,
                  [](const ctf::EventLayout&, const analysis::FlatField&) { return true; }) {
        is_of_events = true;
        description = classes.empty() ? "each event, with its fields as JSON" : "an event";
        if (classes.empty())
            columns.insert(columns.end(),
                           {{"name"}, {"pid", Type::uint64}, {"tid", Type::uint64}, {"fields"}});
        else
            event_name_ = classes[0]->type->name;
    }

    void scan(const ScanRequest& request, RowSink& sink) const override {
        ctf::Selection selection = database_.chosen_events();
        if (event_name_ && !selection.wants_name(*event_name_)) return;
        if (database_.needs_pass_for_events()) return scan_in_pass(request, sink);
        if (event_name_) selection.patterns = {escaped(*event_name_)};
        narrow(selection.range, request);

        const ctf::Catalog& catalog = database_.catalog();
        std::map<const ctf::StreamFile*, uint64_t> starts;
        uint64_t size = 0;
        for (const auto& stream : catalog.streams()) {
            for (const ctf::StreamFile* file : stream->files)
                starts[file] = std::exchange(size, size + file->size);
        }
        std::deque<Worker> workers;
        std::vector<ctf::EventConsumer*> consumers;
        while (consumers.size() < ctf::reader_thread_count())
            consumers.push_back(&workers.emplace_back(*this, request, starts));
        Merger merger(sink);
        ctf::read_in_parallel(catalog, selection, consumers, merger);
    }

private:
    class RowMaker {
    public:
        RowMaker(const EventTable& table, const ScanRequest& request) : table_(table), request_(request) {}

        [[gnu::always_inline]] void add(const ctf::Event& event, uint64_t id, io::ByteBuffer& output) {
            if (event.layout->serial != serial_) [[unlikely]]
                turn_to(event);
            if (plan_->fields.rejects(event)) return;
            RowWriter row(output, request_.columns.size(), id);
            for (const auto& [index, column] : plan_->own_columns) {
                if (column != time_column) [[unlikely]]
                    set_rare(event, index, column, row);
                else if (event.time != ctf::no_time)
                    row.set(index, Cell::of(event.time));
            }
            plan_->fields.fill(event, row);
            row.finish(plan_->comparisons);
        }

    private:
        struct Plan {
            /// By the index of the cell.
            std::vector<std::pair<size_t, OwnColumn>> own_columns;
            FieldColumns::Reader fields;
            std::optional<std::string> host;
            analysis::Binding binding;
            view::Plan json;
            /// Those that `fields` does not make.
            std::vector<Comparison> comparisons = {};
        };

        void turn_to(const ctf::Event& event) {
            const ctf::EventLayout& layout = *event.layout;
            serial_ = layout.serial;
            plan_ = &plans_.get(layout, [&] {
                Plan plan{{},
                          table_.fields_.reader(layout, table_.columns, request_),
                          event.file->trace->layout->type.environment_text("hostname"),
                          analysis::bind_event(layout),
                          {}};
                plan.fields.take_over(plan.comparisons = request_.comparisons);
                view::add_json_object(plan.json, view::member_fields(layout.payload));
                for (size_t index = 0; index < request_.columns.size(); ++index) {
                    if (request_.columns[index] <= host_column || !table_.event_name_)
                        plan.own_columns.emplace_back(index, static_cast<OwnColumn>(request_.columns[index]));
                }
                return plan;
            });
        }

        void set_rare(const ctf::Event& event, size_t index, OwnColumn column, RowWriter& row) const {
            if (column == host_column && plan_->host) row.set(index, Cell::of(*plan_->host));
            if (column == name_column) row.set(index, Cell::of(event.name()));
            if (column == pid_column && plan_->binding.pid != nullptr)
                row.set(index, Cell::of(plan_->binding.pid.read(event)));
            if (column == tid_column && plan_->binding.tid != nullptr)
                row.set(index, Cell::of(plan_->binding.tid.read(event)));
            if (column == fields_column)
                row.set_bytes(index, Cell::Tag::text,
                              [&](io::ByteBuffer& buffer) { plan_->json.print(event, buffer); });
        }

        const EventTable& table_;
        const ScanRequest& request_;
        ctf::PerClass<Plan> plans_;
        /// That of the latest event's class.
        uint64_t serial_ = 0;
        Plan* plan_ = nullptr;
    };

    /// A row's id is the bit at which its event ends, were all files one.
    class alignas(128) Worker final : public ctf::EventConsumer {
    public:
        Worker(const EventTable& table, const ScanRequest& request,
               const std::map<const ctf::StreamFile*, uint64_t>& starts)
            : rows_(table, request), starts_(starts) {}

        void consume(const ctf::Event& event, io::ByteBuffer& output) override {
            if (event.file != file_) [[unlikely]]
                start_ = starts_.at(file_ = event.file);
            rows_.add(event, 8 * (start_ + event.packet_offset) + event.end, output);
        }

    private:
        RowMaker rows_;
        const std::map<const ctf::StreamFile*, uint64_t>& starts_;
        const ctf::StreamFile* file_ = nullptr;
        uint64_t start_ = 0;
    };

    class Merger final : public ctf::RecordConsumer {
    public:
        explicit Merger(RowSink& sink) : sink_(sink) {}

        bool consume(std::span<const ctf::Record* const> records) override {
            io::ByteBuffer& rows = sink_.rows;
            for (const ctf::Record* record : records)
                rows.commit(io::copy_padded(rows.reserve(record->size), record->bytes()));
            sink_.pass_on_if_full();
            return true;
        }

        bool note_progress(uint64_t bytes) override {
            sink_.note_progress(bytes);
            return true;
        }

    private:
        RowSink& sink_;
    };

    class Listener final : public analysis::Observer {
    public:
        Listener(const EventTable& table, const ScanRequest& request, RowSink& sink)
            : name_(table.event_name_), rows_(table, request), sink_(sink) {}

        analysis::Topics topics() const override { return {.events = true}; }
        void event_met(const analysis::Thread&, const ctf::Event& event, int64_t) override {
            if (name_ && event.name() != *name_) return;
            rows_.add(event, ++count_, sink_.rows);
            sink_.pass_on_if_full();
        }

    private:
        const std::optional<std::string>& name_;
        RowMaker rows_;
        RowSink& sink_;
        uint64_t count_ = 0;
    };

    void scan_in_pass(const ScanRequest& request, RowSink& sink) const {
        const std::unique_ptr<analysis::Pass> pass = database_.make_pass(sink);
        Listener listener(*this, request, sink);
        pass->run({&listener});
        for (std::string& line : pass->selection_warnings()) database_.add_warning(std::move(line));
    }

    const Database& database_;
    FieldColumns fields_;
    std::optional<std::string> event_name_;
};

}  // namespace

void add_event_tables(const Database& database, Tables& tables) {
    tables.push_back(
        std::make_unique<EventTable>(database, "events", std::vector<const ctf::EventLayout*>()));
    std::map<std::string, std::vector<const ctf::EventLayout*>> by_name;
    for (const ctf::EventLayout* layout : database.catalog().event_classes())
        by_name[layout->type->name].push_back(layout);
    for (const auto& [name, classes] : by_name)
        tables.push_back(std::make_unique<EventTable>(database, name, classes));
}

}  // namespace furrow::query
