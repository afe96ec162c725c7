#include "pack/symbol_survey.hpp"

namespace furrow::pack {
namespace {

using analysis::LocationId;

/// Notes which locations are used as what. They are looked up at the end, when all modules are known.
class SymbolSurvey final : public analysis::Observer {
public:
    explicit SymbolSurvey(analysis::Pass& pass) : pass_(pass) {}

    analysis::Topics topics() const override {
        return {.calls = true, .locks = true, .heap = true, .events = true, .histories = true};
    }

    void call_began(const analysis::Thread&, const analysis::Call& call) override {
        note(call.function, function_use);
    }
    void lock_waited(const analysis::LockSpan& wait, analysis::WaitOutcome) override { note(wait); }
    void lock_held(const analysis::LockSpan& hold, bool) override { note(hold); }

    /// As `view --debug-info` reads it.
    void event_met(const analysis::Thread& thread, const ctf::Event& event, int64_t) override {
        const analysis::Binding& binding = pass_.vocabulary()[*event.layout];
        const bool is_call =
            binding.role == analysis::Role::function_entry || binding.role == analysis::Role::function_exit;
        const ctf::Node* const field =
            is_call && binding.address != nullptr ? binding.address : binding.instruction;
        if (field != nullptr)
            note(thread.process->addresses.id_at(event.field(*field).bits()),
                 is_call ? start_use : instruction_use);
    }

    void ask_all() {
        symbols::Symbolizer& symbolizer = pass_.symbolizer();
        for (analysis::StackNumber stack = 0; stack < pass_.stacks().size(); ++stack) {
            for (const LocationId id : pass_.stacks()[stack]) note(id, call_use);
        }
        for (LocationId id = 1; id < uses_.size(); ++id) {
            const symbols::Location location = pass_.location(id);
            if ((uses_[id] & function_use) != 0) {
                symbolizer.function_at(location);
                symbolizer.symbol_at(location);
            }
            if ((uses_[id] & call_use) != 0) {
                symbolizer.frames_of_call(location);
                symbolizer.function_around(location);
                symbolizer.has_lines(location);
            }
            for (const uint64_t back : {0, 1}) {
                if ((uses_[id] & (back == 0 ? start_use : instruction_use)) == 0) continue;
                const symbols::Location within{location.module, location.offset - back,
                                               location.address - back};
                symbolizer.frames_at(within);
                symbolizer.offset_in_function(within);
            }
        }
        for (uint32_t lock = 0; lock < lock_count_; ++lock) pass_.lock_name(lock);
        for (const analysis::ThreadHistory& history : pass_.histories().threads) {
            for (const analysis::Wait& wait : history.waits) {
                if (wait.object.module != nullptr) symbolizer.variable_at(wait.object);
            }
        }
    }

private:
    enum Use : uint8_t { function_use = 1, call_use = 2, start_use = 4, instruction_use = 8 };

    void note(LocationId id, Use use) { analysis::element(uses_, id) |= use; }
    void note(const analysis::LockSpan& span) {
        note(span.site, call_use);
        lock_count_ = std::max(lock_count_, span.lock + 1);
    }

    analysis::Pass& pass_;
    /// By location id.
    std::vector<uint8_t> uses_;
    uint32_t lock_count_ = 0;
};

}  // namespace

std::string survey_symbols(analysis::Pass& pass) {
    pass.symbolizer().keep_answers();
    SymbolSurvey survey(pass);
    pass.look_ahead();
    pass.run({&survey});
    survey.ask_all();
    return pass.symbolizer().encode_answers();
}

}  // namespace furrow::pack
