/* A condition with an action. Once it is registered, it outlives the calling program. */
#ifndef FURROW_LTTNG_TRIGGER_TRIGGER_H
#define FURROW_LTTNG_TRIGGER_TRIGGER_H

#include <lttng/action/action.h>
#include <lttng/condition/condition.h>
#include <lttng/lttng-error.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_trigger;
struct lttng_triggers;

enum lttng_register_trigger_status {
    LTTNG_REGISTER_TRIGGER_STATUS_OK = 0,
    LTTNG_REGISTER_TRIGGER_STATUS_INVALID = -1,
};

enum lttng_trigger_status {
    LTTNG_TRIGGER_STATUS_OK = 0,
    LTTNG_TRIGGER_STATUS_ERROR = -1,
    LTTNG_TRIGGER_STATUS_UNKNOWN = -2,
    LTTNG_TRIGGER_STATUS_INVALID = -3,
    LTTNG_TRIGGER_STATUS_UNSET = -4,
    LTTNG_TRIGGER_STATUS_UNSUPPORTED = -5,
    LTTNG_TRIGGER_STATUS_PERMISSION_DENIED = -6,
};

struct lttng_trigger* lttng_trigger_create(struct lttng_condition* condition, struct lttng_action* action);
void lttng_trigger_destroy(struct lttng_trigger* trigger);

struct lttng_condition* lttng_trigger_get_condition(struct lttng_trigger* trigger);
struct lttng_action* lttng_trigger_get_action(struct lttng_trigger* trigger);
const struct lttng_condition* lttng_trigger_get_const_condition(const struct lttng_trigger* trigger);
const struct lttng_action* lttng_trigger_get_const_action(const struct lttng_trigger* trigger);
enum lttng_trigger_status lttng_trigger_get_name(const struct lttng_trigger* trigger, const char** name);

/* Registering a trigger for another user than the caller gives LTTNG_ERR_EPERM. */
enum lttng_trigger_status lttng_trigger_set_owner_uid(struct lttng_trigger* trigger, uid_t user);
enum lttng_trigger_status lttng_trigger_get_owner_uid(const struct lttng_trigger* trigger, uid_t* user);

enum lttng_error_code lttng_register_trigger_with_name(struct lttng_trigger* trigger, const char* name);
enum lttng_error_code lttng_register_trigger_with_automatic_name(struct lttng_trigger* trigger);
/* These two return 0 or a negated error code. The first leaves the trigger without a name. */
int lttng_register_trigger(struct lttng_trigger* trigger);
int lttng_unregister_trigger(const struct lttng_trigger* trigger);

/* The list owns its triggers. */
enum lttng_error_code lttng_list_triggers(struct lttng_triggers** triggers);
enum lttng_trigger_status lttng_triggers_get_count(const struct lttng_triggers* triggers,
                                                   unsigned int* count);
const struct lttng_trigger* lttng_triggers_get_at_index(const struct lttng_triggers* triggers,
                                                        unsigned int index);
void lttng_triggers_destroy(struct lttng_triggers* triggers);

#ifdef __cplusplus
}
#endif

#endif
