// The rows that have a stack and one time, and the stacks themselves.
#include "analysis/profiles/causes.hpp"
#include "analysis/trackers/verdicts.hpp"
#include "query/derived_table.hpp"

namespace furrow::query {
namespace {

using analysis::Block;
using analysis::Pass;
using analysis::Role;

/// A row is made once its block is freed, or at the end.
class AllocationRows final : public analysis::Observer {
public:
    AllocationRows(Pass& pass, Rows& rows) : pass_(pass), rows_(rows) {}

    analysis::Topics topics() const override { return {.heap = true}; }
    void block_freed(const analysis::Thread&, const Block& block, int64_t time, uint64_t) override {
        add(block, time, std::nullopt);
    }

    void add(const Block& block, std::optional<int64_t> freed, std::optional<std::string_view> verdict) {
        Known& known = analysis::element(stacks_, block.stack);
        rows_.begin() << block.time << block.size << block.size << freed << uint64_t{block.count} << verdict
                      << (block.is_temporary && pass_.heap().sampling_interval() == 0);
        rows_.place([&] {
            return known.frame != nullptr
                       ? known.frame
                       : known.frame = symbols::own_frame(pass_.frames_of_stack(block.stack));
        }) << pass_.threads()[block.thread]
           << [&] { return known.id ? known.id : known.id = id_of_stack(pass_, block.stack); };
        rows_.end();
    }

private:
    struct Known {
        const symbols::Frame* frame = nullptr;
        std::optional<int64_t> id;
    };

    Pass& pass_;
    Rows& rows_;
    std::vector<Known> stacks_;
};

void add_allocations(Pass& pass, Rows& rows) {
    AllocationRows observer(pass, rows);
    look_ahead_for_names(pass, rows, observer.topics());
    pass.run({&observer});
    analysis::Verdicts(pass).for_each_block([&](const Block& block, const analysis::Fate& fate) {
        observer.add(block, std::nullopt, shm::verdict_names[size_t(fate.verdict)]);
    });
}

void add_samples(Pass& pass, Rows& rows) {
    Bystander observer({.histories = true});
    pass.run({&observer});
    for (const analysis::ThreadHistory& history : pass.histories().threads) {
        for (const analysis::StackSample& sample : history.samples) {
            if (!sample.is_chosen || !pass.span().contains(sample.time)) continue;
            const std::vector<analysis::LocationId>& ids = pass.stacks()[sample.stack];
            symbols::Frame frame;
            rows.begin() << sample.time << sample.weight;
            // As `report cpu` has it: inlined code counts for the function that it is in, but has its own
            // line.
            rows.place([&]() -> const symbols::Frame* {
                if (ids.empty()) return nullptr;
                frame = pass.function_around(ids[0]);
                if (const symbols::Frame* line = pass.has_lines(ids[0]) ? pass.frames_of(ids[0])[0] : nullptr)
                    std::tie(frame.file, frame.line) = std::tie(line->file, line->line);
                return &frame;
            }) << *history.thread
               << [&] { return id_of_stack(pass, sample.stack); };
            rows.end();
        }
    }
}

void add_stacks(Pass& pass, Rows& rows) {
    Bystander observer({.heap = true, .histories = true});
    pass.run({&observer});
    std::set<std::optional<int64_t>> known;
    for (analysis::StackNumber stack = 1; stack < pass.stacks().size(); ++stack) {
        const std::optional<int64_t> id = id_of_stack(pass, stack);
        if (!known.insert(id).second) continue;
        for (uint32_t depth = 0; const symbols::Frame* frame : pass.frames_of_stack(stack)) {
            rows.begin() << id << depth++;
            rows.place([&] { return frame; }) << frame->address << frame->is_inlined;
            rows.end();
        }
    }
}

}  // namespace

void add_stack_tables(const Database& database, Tables& tables) {
    const auto add = [&](DerivedTable table, bool may_have_rows) {
        tables.emplace_back(std::make_unique<DerivedTable>(std::move(table)))->may_have_rows = may_have_rows;
    };
    const std::vector<Column> owner = owner_columns(database), stack{{"stack_id", Type::int64}};
    const bool has_heap =
        database.vocabulary().has(Role::allocation) || database.vocabulary().has(Role::reallocation);
    const bool has_profile = database.vocabulary().has(Role::thread_state);
    add({database,
         "allocations",
         "a block of the heap",
         {{{"time_ns", Type::int64},
           {"bytes", Type::uint64},
           {"size", Type::uint64, false, true},
           {"freed_ns", Type::int64},
           {"blocks", Type::uint64},
           {"verdict", Type::text},
           {"temporary", Type::boolean}},
          place_columns(),
          owner,
          stack},
         add_allocations},
        has_heap);
    add({database,
         "samples",
         "a sample of a running thread",
         {{{"time_ns", Type::int64}, {"cpu_ns", Type::int64}}, place_columns(), owner, stack},
         add_samples},
        has_profile);
    add({database,
         "stacks",
         "a frame of a stack, with depth 0 for the innermost",
         {stack,
          {{"depth", Type::uint32}},
          place_columns(),
          {{"address", Type::uint64}, {"is_inlined", Type::boolean}}},
         add_stacks},
        has_heap || has_profile);
}

}  // namespace furrow::query
