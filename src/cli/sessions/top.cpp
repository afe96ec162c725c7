#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "cli/sessions/listings.hpp"
#include "text/quantity.hpp"
#include "top/screen.hpp"

namespace furrow::cli {
namespace {

/// Asks a session's collector for its counts, and makes rates of two answers.
class SessionWatcher {
public:
    explicit SessionWatcher(session::SessionEntry entry) : entry_(std::move(entry)) {}

    bool exists() const { return std::filesystem::exists(entry_.path()); }
    /// As of the latest look; empty unless the events go to a folder here as they come.
    const std::string& folder() const { return folder_; }

    /// Nothing once the session is gone.
    std::optional<top::Screen> look() {
        try {
            return describe(SessionView::of(entry_));
        } catch (const Error&) {
            if (exists()) throw;
            return std::nullopt;
        }
    }

private:
    top::Screen describe(const SessionView& view) {
        const uint64_t now = os::monotonic_now();
        const double seconds = static_cast<double>(now - std::exchange(looked_at_, now)) / 1e9;
        const auto rate = [&](uint64_t before, uint64_t after) {
            return static_cast<double>(after - std::min(before, after)) / seconds;
        };
        top::Screen screen{"Session " + entry_.name + (view.is_recording ? ", recording" : ", stopped")};
        for (size_t number = 0; number < view.definition.channels.size(); ++number) {
            const Counts counts{view.tally(number).kept, view.tally(number).bytes, view.discarded(number)};
            top::ChannelRates& rates = screen.channels.emplace_back(
                top::ChannelRates{view.definition.channels[number].name, counts.events, counts.lost});
            if (number < counts_.size()) {
                rates.event_rate = rate(counts_[number].events, counts.events);
                rates.byte_rate = rate(counts_[number].bytes, counts.bytes);
                rates.loss_rate = rate(counts_[number].lost, counts.lost);
            }
            analysis::element(counts_, number) = counts;
        }
        for (const auto* lines : {&view.report.diagnostics.failures, &view.report.diagnostics.warnings})
            screen.notes.insert(screen.notes.end(), lines->begin(), lines->end());
        if (view.settings.has_local_output() && !view.definition.is_held)
            folder_ = view.settings.output;
        else
            screen.notes.emplace_back(
                "This session writes no trace here as it goes, so there are no rates by event, and no "
                "ranges.");
        return screen;
    }

    struct Counts {
        uint64_t events, bytes, lost;
    };

    session::SessionEntry entry_;
    std::string folder_;
    uint64_t looked_at_ = 0;
    /// By channel.
    std::vector<Counts> counts_;
};

}  // namespace

int run_top(Arguments arguments) {
    SessionChoice choice;
    std::optional<std::string> typed_interval;
    std::optional<uint64_t> count;
    bool as_json = false;
    Options options("top", "Show a session's rates, losses and slowest ranges, again and again until Ctrl-C.",
                    "  furrow top --count 1 --interval 100ms web");
    choice.add_operand(options);
    options.value("-d,--interval", "TIME", typed_interval, "Between two screens; by default 1s");
    options.number(
        "-n,--count", "N", count,
        [](std::string_view word, std::string_view option) { return text::parse_count(word, option); },
        "End after this many screens");
    options.flag("--json", as_json, "Print a line of JSON for each screen");
    options.parse(arguments);
    const uint64_t interval = text::read_nanoseconds(typed_interval.value_or("1"), os::second).value_or(0);
    if (interval < 100 * os::millisecond || interval > 86'400 * os::second)
        throw UsageError("--interval takes a time from 100ms to 24h");
    if (count == 0U) throw UsageError("--count takes a number from 1 on");

    SessionWatcher watcher(choice.find());
    watcher.look();
    std::optional<top::Follower> follower;
    io::Output output(std::nullopt);
    for (uint64_t shown = 0; shown != count && output.is_open(); ++shown) {
        if (!follower && !watcher.folder().empty() && access(watcher.folder().c_str(), R_OK | X_OK) == 0)
            follower.emplace(watcher.folder(), [&watcher] { return watcher.exists(); });
        output.pause(std::chrono::milliseconds(interval / os::millisecond));
        std::optional<top::Screen> screen = watcher.look();
        if (!screen) break;
        if (follower) {
            screen->activity = &follower->look();
            screen->notes.insert(screen->notes.end(), screen->activity->damage.begin(),
                                 screen->activity->damage.end());
        }
        as_json ? write_json(*screen, output) : write_text(*screen, output);
    }
    return 0;
}

}  // namespace furrow::cli
