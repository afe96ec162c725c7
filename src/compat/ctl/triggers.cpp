// <lttng/trigger/trigger.h>.

#include "compat/ctl/trigger_objects.hpp"
#include "os/error.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_triggers {
    std::vector<Reference<lttng_trigger>> list;
};

namespace furrow::ctl {

triggers::Trigger model_of(const lttng_trigger& trigger) {
    require(trigger.owner.value_or(geteuid()) == geteuid(), LTTNG_ERR_EPERM);
    try {
        triggers::Trigger model{trigger.name.empty() ? "." : trigger.name, model_of(*trigger.condition)};
        model.has_list = trigger.action->type == LTTNG_ACTION_TYPE_LIST;
        if (!model.has_list) model.actions.push_back(model_of(*trigger.action));
        for (const Reference<lttng_action>& member : trigger.action->members)
            model.actions.push_back(model_of(*member));
        return model;
    } catch (const UsageError& error) {
        throw Refusal{LTTNG_ERR_INVALID_TRIGGER, error.what()};
    }
}

Reference<lttng_trigger> object_of(const triggers::Trigger& trigger) {
    Reference<lttng_action> list(new lttng_action{{}, LTTNG_ACTION_TYPE_LIST});
    for (const triggers::Action& action : trigger.actions) list->members.push_back(object_of(action));
    return Reference<lttng_trigger>(
        new lttng_trigger{{},
                          object_of(trigger.condition),
                          std::move(trigger.has_list ? list : list->members.at(0)),
                          trigger.is_anonymous() ? "" : trigger.name,
                          geteuid()});
}

}  // namespace furrow::ctl

namespace {

/// `name` is as for triggers::add_trigger().
void register_as(lttng_trigger& trigger, const std::string& name) {
    require(trigger.name.empty());
    triggers::Trigger model = model_of(trigger);
    model.name = name;
    const std::string given = call(operation::add_trigger, model);
    trigger.name = given.starts_with('.') ? "" : given;
    trigger.owner = geteuid();
}

}  // namespace

lttng_trigger* lttng_trigger_create(lttng_condition* condition, lttng_action* action) {
    return created([&] {
        return new lttng_trigger{{}, another_reference(condition), another_reference(action)};
    });
}

void lttng_trigger_destroy(lttng_trigger* trigger) { Release()(trigger); }

lttng_condition* lttng_trigger_get_condition(lttng_trigger* trigger) {
    return trigger != nullptr ? trigger->condition.get() : nullptr;
}

const lttng_condition* lttng_trigger_get_const_condition(const lttng_trigger* trigger) {
    return trigger != nullptr ? trigger->condition.get() : nullptr;
}

lttng_action* lttng_trigger_get_action(lttng_trigger* trigger) {
    return trigger != nullptr ? trigger->action.get() : nullptr;
}

const lttng_action* lttng_trigger_get_const_action(const lttng_trigger* trigger) {
    return trigger != nullptr ? trigger->action.get() : nullptr;
}

lttng_trigger_status lttng_trigger_get_name(const lttng_trigger* trigger, const char** name) {
    return status_of<lttng_trigger_status>([&] { return give_text(needed(trigger).name, name); });
}

lttng_trigger_status lttng_trigger_set_owner_uid(lttng_trigger* trigger, uid_t user) {
    if (trigger != nullptr && geteuid() != 0 && user != geteuid())
        return LTTNG_TRIGGER_STATUS_PERMISSION_DENIED;
    return status_of<lttng_trigger_status>([&] { needed(trigger).owner = user; });
}

lttng_trigger_status lttng_trigger_get_owner_uid(const lttng_trigger* trigger, uid_t* user) {
    return status_of<lttng_trigger_status>([&] { return give(needed(trigger).owner, user); });
}

lttng_error_code lttng_register_trigger_with_name(lttng_trigger* trigger, const char* name) {
    return code_of([&] { register_as(needed(trigger), filled_text(name)); });
}

lttng_error_code lttng_register_trigger_with_automatic_name(lttng_trigger* trigger) {
    return code_of([&] { register_as(needed(trigger), ""); });
}

int lttng_register_trigger(lttng_trigger* trigger) {
    return number_of([&] { register_as(needed(trigger), "."); });
}

int lttng_unregister_trigger(const lttng_trigger* trigger) {
    return number_of([&] { call(operation::remove_trigger, model_of(needed(trigger))); });
}

lttng_error_code lttng_list_triggers(lttng_triggers** triggers) {
    return code_of([&] {
        needed(triggers) = nullptr;
        auto made = std::make_unique<lttng_triggers>();
        for (const furrow::triggers::Trigger& each : call(operation::list_triggers))
            made->list.push_back(object_of(each));
        *triggers = made.release();
    });
}

lttng_trigger_status lttng_triggers_get_count(const lttng_triggers* triggers, unsigned int* count) {
    return status_of<lttng_trigger_status>([&] { needed(count) = needed(triggers).list.size(); });
}

const lttng_trigger* lttng_triggers_get_at_index(const lttng_triggers* triggers, unsigned int index) {
    return triggers != nullptr && index < triggers->list.size() ? triggers->list[index].get() : nullptr;
}

void lttng_triggers_destroy(lttng_triggers* triggers) { delete triggers; }
