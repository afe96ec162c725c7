// Who wrote a trace's events, and which are missing.
#include "query/derived_table.hpp"

namespace furrow::query {
namespace {

void add_threads(analysis::Pass& pass, Rows& rows) {
    pass.run({});
    for (const analysis::Thread& thread : pass.threads()) {
        if (thread.selected_events() == 0 && thread.events != 0) continue;
        rows.begin() << thread << thread.name << thread.process->name << thread.begin
                     << std::max(thread.begin, thread.end) << thread.selected_events();
        rows.end();
    }
}

void add_processes(analysis::Pass& pass, Rows& rows) {
    pass.run({});
    std::vector<uint64_t> events(pass.processes().size());
    for (const analysis::Thread& thread : pass.threads())
        events[thread.process->number] += thread.selected_events();
    for (const analysis::Process& process : pass.processes()) {
        if (events[process.number] == 0) continue;
        rows.begin() << process.pid << process.name << process.executable << process.host << process.begin
                     << process.end << process.has_ended << events[process.number];
        rows.end();
    }
}

class LossTable final : public Table {
public:
    LossTable(const Database& database, const Column& host)
        : Table("losses", {{"kind"},
                           {"count", Type::uint64},
                           {"begin_ns", Type::int64},
                           {"end_ns", Type::int64},
                           {"file"},
                           host}),
          database_(database) {
        description = "events or packets that the tracer lost";
    }

    void scan(const ScanRequest& request, RowSink& sink) const override {
        Rows rows(*this, request, sink);
        const auto known = [](int64_t time) { return time != ctf::no_time ? Cell::of(time) : Cell(); };
        database_.for_each_loss([&](const ctf::Notice& loss) {
            const char* const kind = loss.kind == ctf::Notice::Kind::lost_packets ? "packets"
                                     : loss.is_overwriting                        ? "overwritten"
                                                                                  : "discarded";
            rows.begin() << kind << (loss.count != 0 ? Cell::of(loss.count) : Cell()) << known(loss.begin)
                         << known(loss.end) << loss.file.native()
                         << loss.stream->files[0]->trace->layout->type.environment_text("hostname");
            rows.end();
        });
    }

private:
    const Database& database_;
};

}  // namespace

void add_owner_tables(const Database& database, Tables& tables) {
    const auto add = [&](DerivedTable table) {
        tables.emplace_back(std::make_unique<DerivedTable>(std::move(table)))->is_small = true;
    };
    const std::vector<Column> owner = owner_columns(database),
                              times{{"begin_ns", Type::int64}, {"end_ns", Type::int64}};
    const Column events{"events", Type::uint64};
    add({database,
         "threads",
         "a thread, from its first event to its last",
         {owner, {{"name", Type::text, false, true}, {"process"}}, times, {events}},
         add_threads});
    add({database,
         "processes",
         "a program in a process; after exec() there is another",
         {{{"pid", Type::uint64}, {"name"}, {"executable"}, owner.back()},
          times,
          {{"has_ended", Type::boolean}, events}},
         add_processes});
    tables.push_back(std::make_unique<LossTable>(database, owner.back()));
}

}  // namespace furrow::query
