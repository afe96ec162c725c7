// <lttng/notification/*.h>, and the evaluations and values that a notification holds.

#include <charconv>
#include <deque>
#include <mutex>

#include "compat/ctl/trigger_objects.hpp"
#include "os/clock.hpp"
#include "os/spool.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_endpoint {};

struct lttng_event_field_value {
    /// UNKNOWN for a capture that the event lacked.
    lttng_event_field_value_type type = LTTNG_EVENT_FIELD_VALUE_TYPE_UNKNOWN;
    /// A number is held as text too.
    std::string text = {};
    std::vector<lttng_event_field_value> elements = {};
};

struct lttng_evaluation {
    lttng_condition_type type;
    /// The notification's captures, also for a condition on a session.
    lttng_event_field_value values = {LTTNG_EVENT_FIELD_VALUE_TYPE_ARRAY};
    std::optional<lttng_trace_archive_location> location = {};
};

struct lttng_notification {
    Reference<lttng_trigger> trigger;
    lttng_evaluation evaluation;
    int64_t time;
};

struct lttng_notification_channel {
    explicit lttng_notification_channel(const std::filesystem::path& folder) : spool(os::Directory(folder)) {}

    os::Spool spool;
    /// A forked child that destroys its copy leaves the folder to this process.
    pid_t creator = getpid();
    std::atomic<int> subscriptions = 0;
    std::mutex mutex;
    /// Guarded by the mutex. A null one stands for those that were dropped.
    std::deque<std::unique_ptr<lttng_notification>> waiting;
};

namespace {

lttng_endpoint notification_endpoint;
lttng_endpoint command_endpoint;

lttng_event_field_value value_of(const triggers::Capture& capture) {
    using Form = triggers::Capture::Form;
    // LTTng's clients get a number as signed only if it is negative.
    const auto number = [&](std::string digits) -> lttng_event_field_value {
        auto type = static_cast<lttng_event_field_value_type>(capture.type);
        if (!digits.starts_with('-') && type == LTTNG_EVENT_FIELD_VALUE_TYPE_SIGNED_INT)
            type = LTTNG_EVENT_FIELD_VALUE_TYPE_UNSIGNED_INT;
        if (!digits.starts_with('-') && type == LTTNG_EVENT_FIELD_VALUE_TYPE_SIGNED_ENUM)
            type = LTTNG_EVENT_FIELD_VALUE_TYPE_UNSIGNED_ENUM;
        return {type, std::move(digits)};
    };
    if (capture.form == Form::absent) return {};
    if (capture.form == Form::text) return {LTTNG_EVENT_FIELD_VALUE_TYPE_STRING, capture.value};
    if (capture.form != Form::numbers) return number(capture.value);
    lttng_event_field_value array{LTTNG_EVENT_FIELD_VALUE_TYPE_ARRAY};
    for (size_t start = 0; start < capture.value.size(); start += array.elements.back().text.size() + 2)
        array.elements.push_back(number(capture.value.substr(start, capture.value.find(',', start) - start)));
    return array;
}

template <typename Number>
Number number_in(const lttng_event_field_value& value) {
    Number number{};
    std::from_chars(value.text.data(), value.text.data() + value.text.size(), number);
    return number;
}

/// Returns whether any is waiting. The caller holds the mutex.
bool fetch(lttng_notification_channel& channel) {
    if (!channel.waiting.empty()) return true;
    Words messages = channel.spool.take();
    // Each trigger has a watcher of its own. A moment lets the others catch up, so that the order is the
    // events'.
    if (!messages.empty() && channel.subscriptions > 1) {
        os::sleep_for(20 * os::millisecond);
        std::ranges::move(channel.spool.take(), std::back_inserter(messages));
    }
    for (const std::string& message : messages) {
        if (message.empty()) {
            channel.waiting.emplace_back();
            continue;
        }
        const auto delivery = session::decode<triggers::Delivery>(message);
        const Reference<lttng_trigger> trigger = object_of(delivery.trigger);
        for (const triggers::Notification& notification : delivery.notifications) {
            lttng_evaluation evaluation{trigger->condition->type};
            std::ranges::transform(notification.captures, std::back_inserter(evaluation.values.elements),
                                   value_of);
            if (evaluation.type == LTTNG_CONDITION_TYPE_SESSION_ROTATION_COMPLETED)
                evaluation.location.emplace(notification.captures.at(1).value);
            channel.waiting.emplace_back(new lttng_notification{another_reference(trigger.get()),
                                                                std::move(evaluation), notification.time});
        }
    }
    std::ranges::stable_sort(channel.waiting, {},
                             [](const auto& each) { return each ? each->time : INT64_MAX; });
    return !channel.waiting.empty();
}

/// `body` returns the status, unless it throws.
template <typename Body>
lttng_notification_channel_status on_channel(lttng_notification_channel* channel, Body body) noexcept {
    lttng_notification_channel_status status = LTTNG_NOTIFICATION_CHANNEL_STATUS_ERROR;
    const lttng_error_code code = code_of([&] { status = body(needed(channel)); });
    if (code == LTTNG_ERR_INVALID || code == LTTNG_ERR_INVALID_TRIGGER)
        return LTTNG_NOTIFICATION_CHANNEL_STATUS_INVALID;
    bool is_closed = false;
    if (code != LTTNG_OK) code_of([&] { is_closed = !channel->spool.folder().exists(); });
    return is_closed ? LTTNG_NOTIFICATION_CHANNEL_STATUS_CLOSED : status;
}

lttng_notification_channel_status change_subscription(lttng_notification_channel* channel,
                                                      const lttng_condition* condition, bool adds) {
    return on_channel(channel, [&](lttng_notification_channel& own) {
        if (call(operation::subscribe, own.spool.folder().path().filename(), model_of(needed(condition)),
                 adds)) {
            own.subscriptions += adds ? 1 : -1;
            return LTTNG_NOTIFICATION_CHANNEL_STATUS_OK;
        }
        return adds ? LTTNG_NOTIFICATION_CHANNEL_STATUS_ALREADY_SUBSCRIBED
                    : LTTNG_NOTIFICATION_CHANNEL_STATUS_UNKNOWN_CONDITION;
    });
}

template <typename... Types>
lttng_evaluation_status get_amount(const lttng_evaluation* evaluation, size_t place, uint64_t* amount,
                                   Types... types) {
    const lttng_error_code code = code_of([&] {
        needed(amount) = number_in<uint64_t>(of_type(evaluation, types...).values.elements.at(place));
    });
    return code == LTTNG_OK ? LTTNG_EVALUATION_STATUS_OK : LTTNG_EVALUATION_STATUS_INVALID;
}

template <typename Body>
lttng_event_field_value_status value_status_of(Body body) noexcept {
    return code_of(body) == LTTNG_OK ? LTTNG_EVENT_FIELD_VALUE_STATUS_OK
                                     : LTTNG_EVENT_FIELD_VALUE_STATUS_INVALID;
}

}  // namespace

lttng_endpoint* lttng_session_daemon_notification_endpoint = &notification_endpoint;
lttng_endpoint* lttng_session_daemon_command_endpoint = &command_endpoint;

lttng_notification_channel* lttng_notification_channel_create(lttng_endpoint* endpoint) {
    if (endpoint != &notification_endpoint) return nullptr;
    return created([] { return new lttng_notification_channel(call(operation::add_subscriber)); });
}

void lttng_notification_channel_destroy(lttng_notification_channel* channel) {
    const std::unique_ptr<lttng_notification_channel> own(channel);
    if (!own || own->creator != getpid()) return;
    const std::filesystem::path& folder = own->spool.folder().path();
    code_of([&] { os::Directory(folder.parent_path()).remove(folder.filename()); });
}

lttng_notification_channel_status lttng_notification_channel_subscribe(lttng_notification_channel* channel,
                                                                       const lttng_condition* condition) {
    return change_subscription(channel, condition, true);
}

lttng_notification_channel_status lttng_notification_channel_unsubscribe(lttng_notification_channel* channel,
                                                                         const lttng_condition* condition) {
    return change_subscription(channel, condition, false);
}

lttng_notification_channel_status lttng_notification_channel_has_pending_notification(
    lttng_notification_channel* channel, bool* is_pending) {
    return on_channel(channel, [&](lttng_notification_channel& own) {
        const NoCancellation no_cancellation;
        const std::lock_guard lock(own.mutex);
        needed(is_pending) = fetch(own);
        return *is_pending || own.spool.folder().exists() ? LTTNG_NOTIFICATION_CHANNEL_STATUS_OK
                                                          : LTTNG_NOTIFICATION_CHANNEL_STATUS_CLOSED;
    });
}

// The wait is outside all that catches exceptions, so that the thread can be cancelled there.
lttng_notification_channel_status lttng_notification_channel_get_next_notification(
    lttng_notification_channel* channel, lttng_notification** notification) {
    for (;;) {
        bool must_wait = false;
        const lttng_notification_channel_status status =
            on_channel(channel, [&](lttng_notification_channel& own) {
                const NoCancellation no_cancellation;
                const std::lock_guard lock(own.mutex);
                needed(notification) = nullptr;
                if (!fetch(own)) {
                    must_wait = own.spool.folder().exists();
                    return LTTNG_NOTIFICATION_CHANNEL_STATUS_CLOSED;
                }
                *notification = own.waiting.front().release();
                own.waiting.pop_front();
                return *notification != nullptr ? LTTNG_NOTIFICATION_CHANNEL_STATUS_OK
                                                : LTTNG_NOTIFICATION_CHANNEL_STATUS_NOTIFICATIONS_DROPPED;
            });
        if (!must_wait) return status;
        if (!channel->spool.wait(os::second)) return LTTNG_NOTIFICATION_CHANNEL_STATUS_INTERRUPTED;
    }
}

const lttng_trigger* lttng_notification_get_trigger(lttng_notification* notification) {
    return notification != nullptr ? notification->trigger.get() : nullptr;
}

const lttng_condition* lttng_notification_get_condition(lttng_notification* notification) {
    return lttng_trigger_get_const_condition(lttng_notification_get_trigger(notification));
}

const lttng_evaluation* lttng_notification_get_evaluation(lttng_notification* notification) {
    return notification != nullptr ? &notification->evaluation : nullptr;
}

// Later versions of LTTng have these under second names.
extern "C" {
const lttng_trigger* lttng_notification_get_const_trigger(lttng_notification* notification) {
    return lttng_notification_get_trigger(notification);
}
const lttng_condition* lttng_notification_get_const_condition(lttng_notification* notification) {
    return lttng_notification_get_condition(notification);
}
const lttng_evaluation* lttng_notification_get_const_evaluation(lttng_notification* notification) {
    return lttng_notification_get_evaluation(notification);
}
}

void lttng_notification_destroy(lttng_notification* notification) { delete notification; }

lttng_condition_type lttng_evaluation_get_type(const lttng_evaluation* evaluation) {
    return evaluation != nullptr ? evaluation->type : LTTNG_CONDITION_TYPE_UNKNOWN;
}

// Callers can get evaluations only from notifications, which own them.
void lttng_evaluation_destroy(lttng_evaluation* /*evaluation*/) {}

lttng_evaluation_status lttng_evaluation_buffer_usage_get_usage(const lttng_evaluation* evaluation,
                                                                uint64_t* bytes) {
    return get_amount(evaluation, 0, bytes, LTTNG_CONDITION_TYPE_BUFFER_USAGE_HIGH,
                      LTTNG_CONDITION_TYPE_BUFFER_USAGE_LOW);
}

lttng_evaluation_status lttng_evaluation_buffer_usage_get_usage_ratio(const lttng_evaluation* evaluation,
                                                                      double* ratio) {
    uint64_t usage = 0;
    if (ratio == nullptr ||
        lttng_evaluation_buffer_usage_get_usage(evaluation, &usage) != LTTNG_EVALUATION_STATUS_OK)
        return LTTNG_EVALUATION_STATUS_INVALID;
    *ratio = static_cast<double>(usage) / number_in<double>(evaluation->values.elements.back());
    return LTTNG_EVALUATION_STATUS_OK;
}

lttng_evaluation_status lttng_evaluation_session_consumed_size_get_consumed_size(
    const lttng_evaluation* evaluation, uint64_t* bytes) {
    return get_amount(evaluation, 0, bytes, LTTNG_CONDITION_TYPE_SESSION_CONSUMED_SIZE);
}

lttng_evaluation_status lttng_evaluation_session_rotation_get_id(const lttng_evaluation* evaluation,
                                                                 uint64_t* id) {
    return get_amount(evaluation, 0, id, LTTNG_CONDITION_TYPE_SESSION_ROTATION_ONGOING,
                      LTTNG_CONDITION_TYPE_SESSION_ROTATION_COMPLETED);
}

lttng_evaluation_status lttng_evaluation_session_rotation_completed_get_location(
    const lttng_evaluation* evaluation, const lttng_trace_archive_location** location) {
    if (evaluation == nullptr || location == nullptr || !evaluation->location)
        return LTTNG_EVALUATION_STATUS_INVALID;
    *location = &*evaluation->location;
    return LTTNG_EVALUATION_STATUS_OK;
}

lttng_evaluation_event_rule_matches_status lttng_evaluation_event_rule_matches_get_captured_values(
    const lttng_evaluation* evaluation, const lttng_event_field_value** values) {
    if (lttng_evaluation_get_type(evaluation) != LTTNG_CONDITION_TYPE_EVENT_RULE_MATCHES || values == nullptr)
        return LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_INVALID;
    if (evaluation->values.elements.empty()) return LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_NONE;
    *values = &evaluation->values;
    return LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_OK;
}

lttng_event_field_value_type lttng_event_field_value_get_type(const lttng_event_field_value* value) {
    return value != nullptr ? value->type : LTTNG_EVENT_FIELD_VALUE_TYPE_INVALID;
}

lttng_event_field_value_status lttng_event_field_value_unsigned_int_get_value(
    const lttng_event_field_value* value, uint64_t* number) {
    return value_status_of([&] {
        needed(number) = number_in<uint64_t>(of_type(value, LTTNG_EVENT_FIELD_VALUE_TYPE_UNSIGNED_INT,
                                                     LTTNG_EVENT_FIELD_VALUE_TYPE_UNSIGNED_ENUM));
    });
}

lttng_event_field_value_status lttng_event_field_value_signed_int_get_value(
    const lttng_event_field_value* value, int64_t* number) {
    return value_status_of([&] {
        needed(number) = number_in<int64_t>(of_type(value, LTTNG_EVENT_FIELD_VALUE_TYPE_SIGNED_INT,
                                                    LTTNG_EVENT_FIELD_VALUE_TYPE_SIGNED_ENUM));
    });
}

lttng_event_field_value_status lttng_event_field_value_real_get_value(const lttng_event_field_value* value,
                                                                      double* number) {
    return value_status_of(
        [&] { needed(number) = number_in<double>(of_type(value, LTTNG_EVENT_FIELD_VALUE_TYPE_REAL)); });
}

lttng_event_field_value_status lttng_event_field_value_string_get_value(const lttng_event_field_value* value,
                                                                        const char** text) {
    return value_status_of(
        [&] { needed(text) = of_type(value, LTTNG_EVENT_FIELD_VALUE_TYPE_STRING).text.c_str(); });
}

lttng_event_field_value_status lttng_event_field_value_array_get_length(const lttng_event_field_value* value,
                                                                        unsigned int* length) {
    return value_status_of(
        [&] { needed(length) = of_type(value, LTTNG_EVENT_FIELD_VALUE_TYPE_ARRAY).elements.size(); });
}

lttng_event_field_value_status lttng_event_field_value_array_get_element_at_index(
    const lttng_event_field_value* value, unsigned int index, const lttng_event_field_value** element) {
    if (value == nullptr || element == nullptr || index >= value->elements.size())
        return LTTNG_EVENT_FIELD_VALUE_STATUS_INVALID;
    const bool is_there = value->elements[index].type != LTTNG_EVENT_FIELD_VALUE_TYPE_UNKNOWN;
    *element = is_there ? &value->elements[index] : nullptr;
    return is_there ? LTTNG_EVENT_FIELD_VALUE_STATUS_OK : LTTNG_EVENT_FIELD_VALUE_STATUS_UNAVAILABLE;
}
