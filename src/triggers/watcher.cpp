#include "triggers/watcher.hpp"

#include <algorithm>

#include "control/control.hpp"
#include "control/service.hpp"
#include "os/process.hpp"
#include "triggers/captures.hpp"
#include "triggers/matches.hpp"
#include "triggers/notifications.hpp"
#include "triggers/store.hpp"

namespace furrow::triggers {
namespace {

/// How often an action runs in one round. More runs would only repeat each other and delay later matches.
constexpr uint64_t max_session_actions = 100;

void act_on_session(const Action& action) {
    control::Control control(session::find_session(action.session));
    control::Diagnostics diagnostics;
    if (action.kind == Action::Kind::start && !control.is_recording()) diagnostics = control.start();
    if (action.kind == Action::Kind::stop && control.is_recording()) diagnostics = control.stop().diagnostics;
    if (action.kind == Action::Kind::rotate) control.rotate();
    if (action.kind == Action::Kind::snapshot)
        diagnostics = control.take_snapshot(action.snapshot).diagnostics;
    if (!diagnostics.failures.empty()) throw Error(diagnostics.failures.front());
}

class Watcher {
public:
    explicit Watcher(const session::SessionEntry& entry)
        : folder_(entry.path()),
          trigger_(read_trigger(folder_)),
          counts_(read_counts(folder_)),
          captures_(trigger_.condition.captures.begin(), trigger_.condition.captures.end()),
          matches_(entry.path()) {
        counts_.actions.resize(trigger_.actions.size());
    }

    void run() {
        matches_.watch([this] {
            if (!is_wanted()) return false;
            const os::File lock = folder_.lock();
            if (is_wanted() && matches_.count() > counts_.matches) fire();
            if (is_wanted() && counts_.matches == 0) check_rule();
            return true;
        });
    }

private:
    bool is_wanted() const { return folder_.exists() && matches_.collector().is_recording(); }

    void check_rule() {
        const collector::Report report = matches_.collector().report();
        if (std::exchange(events_checked_, report.descriptions.size()) == report.descriptions.size()) return;
        const session::Definition definition = Matches::definition_for({trigger_.condition.rule}, {}, false);
        counts_.warnings =
            control::explain(report, definition, control::Remedies::for_session(folder_.path())).warnings;
        save();
    }

    bool notifies_at(uint64_t match) const {
        return std::ranges::any_of(trigger_.actions, [match](const Action& action) {
            return action.kind == Action::Kind::notify && action.rate.acts_at(match);
        });
    }

    /// Returns the number of the last match. Those that did not fit in the buffers count as the last ones.
    uint64_t take_matches(std::map<uint64_t, Notification>& notifications) {
        if (!trigger_.notifies()) return matches_.count();
        uint64_t match = counts_.matches;
        try {
            return matches_.take([&](const ctf::Event& event) {
                if (!notifies_at(++match)) return;
                Notification& notification = notifications[match] = {0, event.time, event.name()};
                for (const CaptureDescriptor& capture : captures_)
                    notification.captures.push_back(capture.take_from(event));
            });
        } catch (const Error&) {
            // There is no space for the trace of the matches. Only notifications need it.
            return matches_.count();
        }
    }

    void fire() {
        std::map<uint64_t, Notification> notifications;
        const uint64_t last = take_matches(notifications);
        // Saved first: a watcher that takes over must not act on them again.
        const uint64_t first = std::exchange(counts_.matches, last) + 1;
        counts_.warnings.clear();
        save();
        std::vector<uint64_t> tries(trigger_.actions.size());
        for (uint64_t match = first; match <= last; ++match) {
            for (size_t place = 0; place < trigger_.actions.size(); ++place) {
                const Action& action = trigger_.actions[place];
                if (!action.rate.acts_at(match)) continue;
                if (action.kind == Action::Kind::notify ? !notifications.contains(match)
                                                        : ++tries[place] > max_session_actions) {
                    ++counts_.actions[place].skipped;
                } else if (is_wanted()) {
                    carry_out(action, action.kind == Action::Kind::notify ? &notifications[match] : nullptr,
                              counts_.actions[place]);
                }
            }
        }
        save();
    }

    void carry_out(const Action& action, Notification* notification, ActionCounts& counts) {
        try {
            if (notification == nullptr) {
                act_on_session(action);
            } else {
                notification->serial = ++counts_.notifications;
                append_notification(folder_, *notification);
            }
            ++counts.done;
        } catch (const std::runtime_error& error) {
            ++counts.failed;
            counts.last_failure = error.what();
        }
    }

    void save() const {
        try {
            write_counts(folder_, counts_);
        } catch (const SystemError&) {
            // A full file system must not keep the actions from happening.
        }
    }

    os::Directory folder_;
    Trigger trigger_;
    TriggerCounts counts_;
    std::vector<CaptureDescriptor> captures_;
    Matches matches_;
    size_t events_checked_ = 0;
};

}  // namespace

void watch(const session::SessionEntry& trigger) {
    control::prepare_collector_process();
    Watcher watcher(trigger);
    os::report_ready();
    watcher.run();
}

}  // namespace furrow::triggers
