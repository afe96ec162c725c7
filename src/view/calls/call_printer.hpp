#pragma once

#include <list>

#include "analysis/timeline/field_text.hpp"
#include "io/output.hpp"
#include "view/calls/call_limits.hpp"

namespace furrow::view {

/// Prints the calls of a pass as indented lines, with the other events of their threads among them.
class CallPrinter final : public analysis::Observer {
public:
    /// Thrown through the pass when nobody reads the output any more.
    struct OutputClosed {};

    /// `pass` has looked ahead, so the threads' names are known. `events` chooses among those that are no
    /// calls.
    CallPrinter(analysis::Pass& pass, const CallLimits& limits, const ctf::Selection& events,
                io::Output& output, bool has_colour);

    analysis::Topics topics() const override { return {.calls = true, .events = true}; }
    void call_began(const analysis::Thread& thread, const analysis::Call& call) override;
    void call_ended(const analysis::Thread& thread, const analysis::Call& call, int64_t end) override;
    void call_detailed(const analysis::Thread& thread, const ctf::Event& event, analysis::Role role) override;
    void event_met(const analysis::Thread& thread, const ctf::Event& event, int64_t time) override;
    void events_lost(const ctf::Notice& loss) override;
    /// After the run.
    void finish() { print_losses(INT64_MAX); }

    bool has_met_calls() const { return has_met_calls_; }
    const FunctionChoice& functions() const { return functions_; }

private:
    struct OpenCall {
        analysis::Call call;
        std::string arguments = {};
        /// With its equals sign.
        std::string result = {};
    };
    /// An event within a call that may yet turn out too short to be shown.
    struct HeldEvent {
        /// How many of the open calls enclose it.
        size_t depth;
        std::string text;
    };
    struct ThreadState {
        const analysis::Thread* thread = nullptr;
        /// Its column in each line. Empty before the first.
        std::string label;
        /// The open calls that are within the limits, if they last long enough.
        std::vector<OpenCall> calls;
        /// How many of those have had their first line.
        size_t opened = 0;
        /// The open calls within those that are too deep, or excepted.
        size_t hidden = 0;
        /// The value of `hidden` at the outermost excepted call, or zero.
        size_t excepted_at = 0;
        std::list<HeldEvent> held;
    };

    ThreadState& state_of(const analysis::Thread& thread);
    void open_calls(ThreadState& state, size_t count);
    void release_events(ThreadState& state);
    std::string signature(const OpenCall& open);
    std::string fields_of(const ctf::Event& event, bool has_names);
    std::string comment(std::string_view text) const;
    void print(ThreadState& state, std::string_view duration, size_t depth, std::string_view text);
    void write(std::string_view line);
    void print_losses(int64_t time);

    analysis::Pass& pass_;
    const CallLimits& limits_;
    ctf::Selector selector_;
    io::Output& output_;
    bool has_colour_;
    FunctionChoice functions_{pass_, limits_};
    analysis::FieldFormatter formatter_;
    /// By event class.
    std::vector<std::optional<std::vector<analysis::ShownField>>> fields_;
    /// By thread.
    std::vector<ThreadState> threads_;
    std::vector<std::string> thread_names_;
    /// The lines of the losses that lie ahead, by time.
    std::multimap<int64_t, std::string> losses_;
    bool has_met_calls_ = false;
    bool has_heading_ = false;
};

}  // namespace furrow::view
