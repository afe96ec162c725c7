#include "triggers/actions.hpp"

#include "control/control.hpp"
#include "control/maps.hpp"
#include "text/printable.hpp"
#include "triggers/notifications.hpp"
#include "triggers/store.hpp"
#include "triggers/subscribers.hpp"

namespace furrow::triggers {
namespace {

/// How often an action runs in one round. More runs would only repeat each other and delay later matches.
constexpr uint64_t max_session_actions = 100;

void increment(const control::Control& control, const Action& action) {
    const std::vector<session::MapChannel>& maps = control.definition().map_channels;
    const auto map = std::ranges::find(maps, action.channel, &session::MapChannel::name);
    if (map == maps.end()) throw Error("the session has no map channel " + text::in_quotes(action.channel));
    if (control.is_recording())
        control::add_to_shared(control.folder(), control.definition(),
                               static_cast<uint32_t>(map - maps.begin()), plain_key(action.key));
}

void act_on_session(const Action& action) {
    control::Control control(session::find_session(action.session));
    control::Diagnostics diagnostics;
    if (action.kind == Action::Kind::start && !control.is_recording()) diagnostics = control.start();
    if (action.kind == Action::Kind::stop && control.is_recording()) diagnostics = control.stop().diagnostics;
    if (action.kind == Action::Kind::rotate) control.rotate();
    if (action.kind == Action::Kind::snapshot)
        diagnostics = control.take_snapshot(action.snapshot).diagnostics;
    if (action.kind == Action::Kind::increment) increment(control, action);
    if (!diagnostics.failures.empty()) throw Error(diagnostics.failures.front());
}

}  // namespace

Actions::Actions(const session::SessionEntry& entry)
    : run_directory_(entry.run_directory),
      folder_(entry.path()),
      status_(folder_, O_RDONLY),
      trigger_(read_trigger(folder_)),
      counts_(read_counts(folder_)) {
    counts_.actions.resize(trigger_.actions.size());
}

// Sequentially consistent: a watcher is in no hurry.
bool Actions::is_wanted() const {
    return folder_.exists() && (!trigger_.condition.is_on_events() || status_->recording.load() != 0);
}

bool Actions::notifies_at(uint64_t match) const {
    return std::ranges::any_of(trigger_.actions, [match](const Action& action) {
        return action.kind == Action::Kind::notify && action.rate.acts_at(match);
    });
}

void Actions::fire(uint64_t last, std::map<uint64_t, Notification> notifications) {
    // Saved first: a watcher that takes over must not act on them again.
    const uint64_t first = std::exchange(counts_.matches, last) + 1;
    counts_.warnings.clear();
    save();
    Delivery delivery{trigger_};
    bool has_gaps = false;
    std::vector<uint64_t> tries(trigger_.actions.size());
    for (uint64_t match = first; match <= last; ++match) {
        for (size_t place = 0; place < trigger_.actions.size(); ++place) {
            const Action& action = trigger_.actions[place];
            const bool notifies = action.kind == Action::Kind::notify;
            if (!action.rate.acts_at(match) ||
                (action.kind == Action::Kind::increment && trigger_.condition.is_on_events()))
                continue;
            if (notifies ? !notifications.contains(match) : ++tries[place] > max_session_actions) {
                ++counts_.actions[place].skipped;
                has_gaps = has_gaps || notifies;
            } else if (is_wanted()) {
                carry_out(action, notifies ? &notifications[match] : nullptr, counts_.actions[place]);
                if (notifies) delivery.notifications.push_back(notifications[match]);
            }
        }
    }
    save();
    deliver(run_directory_, delivery, has_gaps);
}

void Actions::carry_out(const Action& action, Notification* notification, ActionCounts& counts) {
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

void Actions::save() const {
    try {
        write_counts(folder_, counts_);
    } catch (const SystemError&) {
        // A full file system must not keep the actions from happening.
    }
}

}  // namespace furrow::triggers
