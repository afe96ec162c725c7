#include "triggers/notifications.hpp"

#include <algorithm>
#include <map>

#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/json.hpp"
#include "cli/sessions/common.hpp"
#include "os/host.hpp"
#include "text/quantity.hpp"
#include "triggers/store.hpp"

namespace furrow::cli {
namespace {

using triggers::Capture;
using Named = std::pair<std::string, triggers::Notification>;

/// As JSON, which has no word for a number that is not finite.
std::string format_capture(const Capture& capture) {
    if (capture.form == Capture::Form::text) return io::json_string(capture.value, io::JsonDialect::ascii);
    if (capture.form == Capture::Form::absent || capture.value.find('n') != std::string::npos) return "null";
    return capture.form == Capture::Form::number ? capture.value : "[" + capture.value + "]";
}

void write_notification(io::JsonWriter& json, const Named& named) {
    const triggers::Notification& notification = named.second;
    json.object([&] {
        json.member("trigger", named.first);
        json.member("serial", notification.serial);
        json.member("time_ns", notification.time);
        json.member("name", notification.event);
        json.key("captures").object([&] {
            for (const Capture& capture : notification.captures)
                json.escaped_key(capture.name).raw(format_capture(capture));
        });
    });
}

void print(const Named& named, bool as_json) {
    if (as_json)
        return print_json_with([&](io::JsonWriter& json) { write_notification(json, named); },
                               {io::JsonDialect::ascii});
    const auto& [trigger, notification] = named;
    std::string captures;
    for (const Capture& capture : notification.captures)
        captures += (captures.empty() ? "" : ", ") + capture.name + " = " + format_capture(capture);
    constexpr auto second = static_cast<int64_t>(os::second);
    say("[{}.{:09}] {}: {}: {{ {} }}", os::local_time("%F %T", notification.time / second),
        notification.time % second, trigger, notification.event, captures);
}

class Listener {
public:
    /// With no names, it listens to all triggers, also those that come later.
    explicit Listener(std::vector<std::string> names) : names_(std::move(names)) {
        for (const std::string& name : names_)
            sources_.try_emplace(name, Source{triggers::NotificationReader(triggers::open_trigger(name))});
    }

    bool has_ended() const { return !names_.empty() && sources_.empty(); }

    /// In the order of time.
    std::vector<Named> read() {
        for (const std::string& name :
             names_.empty() ? triggers::trigger_names() : std::vector<std::string>()) {
            try {
                if (!sources_.contains(name))
                    sources_.try_emplace(name,
                                         Source{triggers::NotificationReader(triggers::open_trigger(name))});
            } catch (const Error&) {
                // It has just been removed.
            }
        }
        std::vector<Named> found;
        for (auto& [name, source] : sources_) {
            for (triggers::Notification& notification : source.reader.read()) {
                if (const uint64_t gap =
                        notification.serial - std::exchange(source.serial, notification.serial) - 1)
                    print_warning(name + ": " + text::count_of(gap, "notification") +
                                  " made room for newer ones");
                found.emplace_back(name, std::move(notification));
            }
        }
        std::erase_if(sources_, [](const auto& entry) { return !entry.second.reader.has_trigger(); });
        std::ranges::stable_sort(found, {}, [](const Named& each) { return each.second.time; });
        return found;
    }

private:
    struct Source {
        triggers::NotificationReader reader;
        uint64_t serial = 0;
    };

    std::vector<std::string> names_;
    std::map<std::string, Source> sources_;
};

}  // namespace

int run_notifications(Arguments arguments) {
    std::vector<std::string> names;
    bool follows = false;
    bool as_json = false;
    Options options("notifications", "Print what the triggers with the action notify have said.",
                    "  furrow notifications --json slow");
    options.operands("TRIGGER", names, "Default: all yours", completers::triggers);
    options.flag("-f,--follow", follows, "Wait for more, until the named triggers are removed");
    options.flag("--json", as_json, "Print a JSON object on each line");
    options.parse(arguments);
    print_diagnostics({.warnings = triggers::revive_watchers()});
    for (Listener listener(names);; os::sleep_for(20 * os::millisecond)) {
        for (const Named& named : listener.read()) print(named, as_json);
        if (std::fflush(stdout) != 0) throw SystemError("cannot write the notifications");
        if (!follows || listener.has_ended()) return 0;
    }
}

}  // namespace furrow::cli
