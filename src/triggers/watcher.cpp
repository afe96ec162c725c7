#include "triggers/watcher.hpp"

#include "control/diagnostics.hpp"
#include "control/service.hpp"
#include "os/process.hpp"
#include "triggers/actions.hpp"
#include "triggers/captures.hpp"
#include "triggers/matches.hpp"
#include "triggers/session_watcher.hpp"

namespace furrow::triggers {
namespace {

class EventWatcher {
public:
    explicit EventWatcher(Actions& actions)
        : actions_(actions),
          captures_(actions.trigger().condition.captures.begin(), actions.trigger().condition.captures.end()),
          matches_(actions.folder().path()) {}

    void run() {
        matches_.watch([this] {
            if (!actions_.is_wanted()) return false;
            const os::File lock = actions_.folder().lock();
            if (actions_.is_wanted() && matches_.count() > actions_.counts().matches) fire();
            if (actions_.is_wanted() && actions_.counts().matches == 0) check_rule();
            return true;
        });
    }

private:
    void check_rule() {
        const collector::Report report = matches_.collector().report();
        if (std::exchange(events_checked_, report.descriptions.size()) == report.descriptions.size()) return;
        const session::Definition definition =
            Matches::definition_for({actions_.trigger().condition.rule}, {}, false);
        actions_.counts().warnings =
            control::explain(report, definition, control::Remedies::for_session(actions_.folder().path()))
                .warnings;
        actions_.save();
    }

    /// Returns the number of the last match. Those that did not fit in the buffers count as the last ones.
    uint64_t take_matches(std::map<uint64_t, Notification>& notifications) {
        if (!actions_.trigger().notifies()) return matches_.count();
        uint64_t match = actions_.counts().matches;
        try {
            return matches_.take([&](const ctf::Event& event) {
                if (!actions_.notifies_at(++match)) return;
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
        actions_.fire(last, std::move(notifications));
    }

    Actions& actions_;
    std::vector<CaptureDescriptor> captures_;
    Matches matches_;
    size_t events_checked_ = 0;
};

}  // namespace

void watch(const session::SessionEntry& trigger) {
    control::prepare_collector_process();
    Actions actions(trigger);
    if (!actions.trigger().condition.is_on_events()) return watch_session(actions);
    EventWatcher watcher(actions);
    os::report_ready();
    watcher.run();
}

}  // namespace furrow::triggers
