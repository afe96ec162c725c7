#include "triggers/subscribers.hpp"

#include "os/error.hpp"
#include "os/host.hpp"
#include "os/spool.hpp"
#include "session/files/run_directory.hpp"
#include "session/model/codec.hpp"
#include "triggers/store.hpp"

namespace furrow::triggers {
namespace {

constexpr const char* subscribers_folder = "subscribers";
constexpr const char* conditions_file = "conditions";

os::Directory open_subscribers() {
    return session::make_folder(session::open_run_directory(), subscribers_folder, 0700);
}

std::vector<Condition> conditions_of(const os::Directory& subscriber) {
    const os::File file = subscriber.open_if_present(conditions_file, O_RDONLY);
    return file ? session::decode<std::vector<Condition>>(file.read_all()) : std::vector<Condition>();
}

/// One may go at any moment, which must not keep the others from being served.
template <typename Visit>
void for_each_subscriber(const os::Directory& all, Visit visit) {
    for (const std::string& name : all.names()) {
        try {
            const os::Directory subscriber = all.subdirectory(name);
            // Until it has subscribed, its program may not have opened it yet.
            os::Spool::has_receiver(subscriber) || !subscriber.status(conditions_file) ? visit(subscriber)
                                                                                       : all.remove(name);
        } catch (const Error&) {
            continue;
        }
    }
}

}  // namespace

std::filesystem::path create_subscriber() {
    const os::Directory all = open_subscribers();
    for_each_subscriber(all, [](const os::Directory& /*subscriber*/) {});
    return session::make_folder(all, std::to_string(os::random_number()), 0700).path();
}

bool subscribe(const std::string& subscriber, const Condition& condition) {
    const os::Directory folder = open_subscribers().subdirectory(subscriber);
    std::vector<Condition> conditions = conditions_of(folder);
    if (std::ranges::count(conditions, condition) != 0) return false;
    conditions.push_back(condition);
    // A watcher holds its trigger's lock while it fires, so the subscriber hears of a crossing exactly once.
    std::vector<std::pair<Trigger, os::Directory>> crossings;
    std::vector<os::File> locks;
    for (Trigger& trigger : condition.is_on_events() ? std::vector<Trigger>() : all_triggers()) {
        if (trigger.condition != condition || !trigger.notifies()) continue;
        os::Directory own = open_trigger(trigger.name);
        locks.push_back(own.lock());
        crossings.emplace_back(std::move(trigger), std::move(own));
    }
    folder.replace(conditions_file, session::encode(conditions), 0600);
    for (const auto& [trigger, own] : crossings) {
        if (const Notification holding = read_counts(own).holding; !holding.event.empty())
            os::Spool::post(folder, session::encode(Delivery{trigger, {holding}}));
    }
    return true;
}

bool unsubscribe(const std::string& subscriber, const Condition& condition) {
    const os::Directory folder = open_subscribers().subdirectory(subscriber);
    std::vector<Condition> conditions = conditions_of(folder);
    if (std::erase(conditions, condition) == 0) return false;
    folder.replace(conditions_file, session::encode(conditions), 0600);
    return true;
}

void deliver(const std::filesystem::path& run_directory, const Delivery& delivery, bool has_gaps) {
    if (std::error_code error;
        (delivery.notifications.empty() && !has_gaps) || !exists(run_directory / subscribers_folder, error))
        return;
    std::string message;
    for_each_subscriber(
        os::Directory(run_directory / subscribers_folder), [&](const os::Directory& subscriber) {
            if (std::ranges::count(conditions_of(subscriber), delivery.trigger.condition) == 0) return;
            if (message.empty()) message = session::encode(delivery);
            if (!delivery.notifications.empty()) os::Spool::post(subscriber, message);
            if (has_gaps) os::Spool::post(subscriber, "");
        });
}

void remove_subscribers() { session::open_run_directory().remove(subscribers_folder); }

}  // namespace furrow::triggers
