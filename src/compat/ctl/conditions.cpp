// The conditions of <lttng/condition/*.h>. Their evaluations are in notifications.cpp.

#include "compat/ctl/trigger_objects.hpp"

using namespace furrow;
using namespace furrow::ctl;

namespace furrow::ctl {

/// In the order of triggers::Condition::Kind.
constexpr std::array condition_types{
    LTTNG_CONDITION_TYPE_EVENT_RULE_MATCHES,       LTTNG_CONDITION_TYPE_BUFFER_USAGE_HIGH,
    LTTNG_CONDITION_TYPE_BUFFER_USAGE_LOW,         LTTNG_CONDITION_TYPE_SESSION_CONSUMED_SIZE,
    LTTNG_CONDITION_TYPE_SESSION_ROTATION_ONGOING, LTTNG_CONDITION_TYPE_SESSION_ROTATION_COMPLETED};

triggers::Condition model_of(const lttng_condition& condition) {
    triggers::Condition model{
        .kind = static_cast<triggers::Condition::Kind>(std::ranges::find(condition_types, condition.type) -
                                                       condition_types.begin()),
        .session = condition.session,
        .channel = condition.channel,
        .threshold = condition.threshold.value_or(0),
        .ratio = condition.ratio.value_or(triggers::Condition().ratio)};
    if (model.is_on_events()) {
        model.rule = model_of(*condition.rule);
        for (const auto& capture : condition.captures) model.captures.push_back(model_of(*capture));
        return model;
    }
    require(!model.session.empty() && (condition.threshold || condition.ratio || model.is_on_rotation()),
            LTTNG_ERR_INVALID_TRIGGER);
    if (model.is_on_usage()) {
        require(!model.channel.empty() && condition.domain, LTTNG_ERR_INVALID_TRIGGER);
        model.domain = domain_of(condition.domain.value_or(LTTNG_DOMAIN_NONE));
    }
    return model;
}

Reference<lttng_condition> object_of(const triggers::Condition& condition) {
    Reference<lttng_condition> object(new lttng_condition{
        {}, condition_types.at(static_cast<size_t>(condition.kind)), condition.session, condition.channel});
    object->domain = static_cast<lttng_domain_type>(session::facts_of(condition.domain).lttng_number);
    if (condition.is_on_events()) {
        object->rule = object_of(condition.rule);
        for (const std::string& capture : condition.captures)
            object->captures.push_back(expression_of(capture));
    } else if (condition.has_ratio()) {
        object->ratio = condition.ratio;
    } else if (!condition.is_on_rotation()) {
        object->threshold = condition.threshold;
    }
    return object;
}

}  // namespace furrow::ctl

namespace {

auto& on_usage(auto* condition) {
    return of_type(condition, LTTNG_CONDITION_TYPE_BUFFER_USAGE_HIGH, LTTNG_CONDITION_TYPE_BUFFER_USAGE_LOW);
}
auto& on_size(auto* condition) { return of_type(condition, LTTNG_CONDITION_TYPE_SESSION_CONSUMED_SIZE); }
auto& on_rotation(auto* condition) {
    return of_type(condition, LTTNG_CONDITION_TYPE_SESSION_ROTATION_ONGOING,
                   LTTNG_CONDITION_TYPE_SESSION_ROTATION_COMPLETED);
}
auto& on_events(auto* condition) { return of_type(condition, LTTNG_CONDITION_TYPE_EVENT_RULE_MATCHES); }

}  // namespace

lttng_condition_type lttng_condition_get_type(const lttng_condition* condition) {
    return condition != nullptr ? condition->type : LTTNG_CONDITION_TYPE_UNKNOWN;
}

void lttng_condition_destroy(lttng_condition* condition) { Release()(condition); }

lttng_condition* lttng_condition_buffer_usage_high_create() {
    return new (std::nothrow) lttng_condition{{}, LTTNG_CONDITION_TYPE_BUFFER_USAGE_HIGH};
}

lttng_condition* lttng_condition_buffer_usage_low_create() {
    return new (std::nothrow) lttng_condition{{}, LTTNG_CONDITION_TYPE_BUFFER_USAGE_LOW};
}

lttng_condition* lttng_condition_session_consumed_size_create() {
    return new (std::nothrow) lttng_condition{{}, LTTNG_CONDITION_TYPE_SESSION_CONSUMED_SIZE};
}

lttng_condition* lttng_condition_session_rotation_ongoing_create() {
    return new (std::nothrow) lttng_condition{{}, LTTNG_CONDITION_TYPE_SESSION_ROTATION_ONGOING};
}

lttng_condition* lttng_condition_session_rotation_completed_create() {
    return new (std::nothrow) lttng_condition{{}, LTTNG_CONDITION_TYPE_SESSION_ROTATION_COMPLETED};
}

lttng_condition_status lttng_condition_buffer_usage_set_session_name(lttng_condition* condition,
                                                                     const char* name) {
    return status_of<lttng_condition_status>([&] { on_usage(condition).session = filled_text(name); });
}

lttng_condition_status lttng_condition_buffer_usage_get_session_name(const lttng_condition* condition,
                                                                     const char** name) {
    return status_of<lttng_condition_status>([&] { return give_text(on_usage(condition).session, name); });
}

lttng_condition_status lttng_condition_buffer_usage_set_channel_name(lttng_condition* condition,
                                                                     const char* name) {
    return status_of<lttng_condition_status>([&] { on_usage(condition).channel = filled_text(name); });
}

lttng_condition_status lttng_condition_buffer_usage_get_channel_name(const lttng_condition* condition,
                                                                     const char** name) {
    return status_of<lttng_condition_status>([&] { return give_text(on_usage(condition).channel, name); });
}

lttng_condition_status lttng_condition_buffer_usage_set_domain_type(lttng_condition* condition,
                                                                    lttng_domain_type domain) {
    return status_of<lttng_condition_status>([&] {
        require(domain != LTTNG_DOMAIN_NONE);
        on_usage(condition).domain = domain;
    });
}

lttng_condition_status lttng_condition_buffer_usage_get_domain_type(const lttng_condition* condition,
                                                                    lttng_domain_type* domain) {
    return status_of<lttng_condition_status>([&] { return give(on_usage(condition).domain, domain); });
}

lttng_condition_status lttng_condition_buffer_usage_set_threshold(lttng_condition* condition,
                                                                  uint64_t bytes) {
    return status_of<lttng_condition_status>([&] {
        on_usage(condition).threshold = bytes;
        condition->ratio.reset();
    });
}

lttng_condition_status lttng_condition_buffer_usage_get_threshold(const lttng_condition* condition,
                                                                  uint64_t* bytes) {
    return status_of<lttng_condition_status>([&] { return give(on_usage(condition).threshold, bytes); });
}

lttng_condition_status lttng_condition_buffer_usage_set_threshold_ratio(lttng_condition* condition,
                                                                        double ratio) {
    return status_of<lttng_condition_status>([&] {
        require(ratio >= 0 && ratio <= 1);
        on_usage(condition).ratio = ratio;
        condition->threshold.reset();
    });
}

lttng_condition_status lttng_condition_buffer_usage_get_threshold_ratio(const lttng_condition* condition,
                                                                        double* ratio) {
    return status_of<lttng_condition_status>([&] { return give(on_usage(condition).ratio, ratio); });
}

lttng_condition_status lttng_condition_session_consumed_size_set_session_name(lttng_condition* condition,
                                                                              const char* name) {
    return status_of<lttng_condition_status>([&] { on_size(condition).session = filled_text(name); });
}

lttng_condition_status lttng_condition_session_consumed_size_get_session_name(
    const lttng_condition* condition, const char** name) {
    return status_of<lttng_condition_status>([&] { return give_text(on_size(condition).session, name); });
}

lttng_condition_status lttng_condition_session_consumed_size_set_threshold(lttng_condition* condition,
                                                                           uint64_t bytes) {
    return status_of<lttng_condition_status>([&] { on_size(condition).threshold = bytes; });
}

lttng_condition_status lttng_condition_session_consumed_size_get_threshold(const lttng_condition* condition,
                                                                           uint64_t* bytes) {
    return status_of<lttng_condition_status>([&] { return give(on_size(condition).threshold, bytes); });
}

lttng_condition_status lttng_condition_session_rotation_set_session_name(lttng_condition* condition,
                                                                         const char* name) {
    return status_of<lttng_condition_status>([&] { on_rotation(condition).session = filled_text(name); });
}

lttng_condition_status lttng_condition_session_rotation_get_session_name(const lttng_condition* condition,
                                                                         const char** name) {
    return status_of<lttng_condition_status>([&] { return give_text(on_rotation(condition).session, name); });
}

lttng_condition* lttng_condition_event_rule_matches_create(lttng_event_rule* rule) {
    return created([&] {
        return new lttng_condition{
            {}, LTTNG_CONDITION_TYPE_EVENT_RULE_MATCHES, "", "", {}, {}, {}, another_reference(rule)};
    });
}

lttng_condition_status lttng_condition_event_rule_matches_get_rule(const lttng_condition* condition,
                                                                   const lttng_event_rule** rule) {
    return status_of<lttng_condition_status>([&] { needed(rule) = on_events(condition).rule.get(); });
}

lttng_condition_status lttng_condition_event_rule_matches_append_capture_descriptor(
    lttng_condition* condition, lttng_event_expr* expression) {
    return status_of<lttng_condition_status>(
        [&] { on_events(condition).captures.emplace_back(&needed(expression)); });
}

lttng_condition_status lttng_condition_event_rule_matches_get_capture_descriptor_count(
    const lttng_condition* condition, unsigned int* count) {
    return status_of<lttng_condition_status>([&] { needed(count) = on_events(condition).captures.size(); });
}

const lttng_event_expr* lttng_condition_event_rule_matches_get_capture_descriptor_at_index(
    const lttng_condition* condition, unsigned int index) {
    return condition != nullptr && index < condition->captures.size() ? condition->captures[index].get()
                                                                      : nullptr;
}
