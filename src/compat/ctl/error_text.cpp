#include <lttng/lttng-error.h>

// For the codes that this library gives, and those that ROS 2 gives in its name.
const char* lttng_strerror(int code) {
    switch (code < 0 ? -static_cast<long>(code) : code) {
        case LTTNG_OK: return "Success";
        case LTTNG_ERR_UNK: return "Unknown error";
        case LTTNG_ERR_UND: return "The library and the furrow command are of different versions";
        case LTTNG_ERR_SESSION_STARTED: return "The session has been started";
        case LTTNG_ERR_UNKNOWN_DOMAIN: return "The handle names no domain";
        case LTTNG_ERR_NOT_SUPPORTED: return "Operation not supported";
        case LTTNG_ERR_CREATE_DIR_FAIL: return "The folder cannot be created";
        case LTTNG_ERR_SESSION_FAIL: return "The session cannot be created";
        case LTTNG_ERR_NO_SESSIOND:
            return "The furrow command cannot be run, or cannot use its run directory";
        case LTTNG_ERR_SET_URL: return "The output cannot be used";
        case LTTNG_ERR_BUFFER_NOT_SUPPORTED: return "Buffers are for each user or for each process";
        case LTTNG_ERR_SESS_NOT_FOUND: return "Session name not found";
        case LTTNG_ERR_BUFFER_TYPE_MISMATCH:
            return "The session's other channels have another type of buffers";
        case LTTNG_ERR_FATAL: return "The furrow command gave no answer";
        case LTTNG_ERR_NOMEM: return "Out of memory";
        case LTTNG_ERR_EXIST_SESS: return "Session name already exists";
        case LTTNG_ERR_SNAPSHOT_OUTPUT_EXIST: return "The session has a snapshot output already";
        case LTTNG_ERR_EPERM: return "Permission denied";
        case LTTNG_ERR_KERN_NA: return "Furrow traces user space only";
        case LTTNG_ERR_KERN_CONTEXT_FAIL: return "Furrow has no contexts of the kernel's";
        case LTTNG_ERR_START_SESSION_ONCE: return "The session has never been started";
        case LTTNG_ERR_SNAPSHOT_FAIL: return "The snapshot could not be written";
        case LTTNG_ERR_UST_EVENT_ENABLED: return "The rule is enabled already";
        case LTTNG_ERR_UST_CHAN_EXIST: return "The channel is enabled already";
        case LTTNG_ERR_UST_CHAN_FAIL: return "The channel cannot be created";
        case LTTNG_ERR_UST_CHAN_NOT_FOUND: return "The session has no such channel";
        case LTTNG_ERR_UST_CHAN_DISABLE_FAIL: return "The channel cannot be disabled";
        case LTTNG_ERR_UST_ENABLE_FAIL: return "The rule cannot be enabled";
        case LTTNG_ERR_UST_DISABLE_FAIL: return "The rule cannot be disabled";
        case LTTNG_ERR_UST_META_FAIL: return "The metadata could not be written";
        case LTTNG_ERR_UST_START_FAIL: return "The session cannot be started";
        case LTTNG_ERR_UST_STOP_FAIL: return "The trace could not be completed";
        case LTTNG_ERR_NO_CHANNEL: return "The session has no channel";
        case LTTNG_ERR_SESSION_INVALID_CHAR: return "A session's name cannot hold a slash";
        case LTTNG_ERR_UST_LIST_FAIL: return "The running programs cannot be asked";
        case LTTNG_ERR_UST_EVENT_NOT_FOUND: return "The channel has no such rule";
        case LTTNG_ERR_UST_CONTEXT_EXIST: return "The channel has that context already";
        case LTTNG_ERR_UST_CONTEXT_INVAL: return "There is no such context, or this machine cannot give it";
        case LTTNG_ERR_TRACE_ALREADY_STARTED: return "Recording has begun already";
        case LTTNG_ERR_TRACE_ALREADY_STOPPED: return "The session is stopped already";
        case LTTNG_ERR_NEED_CHANNEL_NAME: return "The session has channels of its own, so one must be named";
        case LTTNG_ERR_SAVE_FILE_EXIST: return "The session's file exists already";
        case LTTNG_ERR_SAVE_IO_FAIL: return "The session's file cannot be written";
        case LTTNG_ERR_LOAD_INVALID_CONFIG: return "A saved session is invalid, or not supported";
        case LTTNG_ERR_LOAD_IO_FAIL: return "A saved session cannot be read or created";
        case LTTNG_ERR_LOAD_SESSION_NOENT: return "No session of that name is saved";
        case LTTNG_ERR_INVALID: return "Invalid parameter";
        case LTTNG_ERR_FILTER_INVAL: return "The filter has a mistake";
        case LTTNG_ERR_EXCLUSION_INVAL: return "An exclusion is empty, too long, or for a logger";
        case LTTNG_ERR_INVALID_CHANNEL_NAME: return "That cannot be a channel's name";
        case LTTNG_ERR_PROCESS_ATTR_EXISTS: return "The value is tracked already";
        case LTTNG_ERR_PROCESS_ATTR_MISSING: return "The value is not tracked";
        case LTTNG_ERR_INVALID_CHANNEL_DOMAIN: return "The channel belongs to another domain";
        case LTTNG_ERR_SESSION_NOT_STARTED: return "The session is not started";
        case LTTNG_ERR_REGEN_STATEDUMP_FAIL: return "The programs cannot be asked to dump their state";
        case LTTNG_ERR_NOT_SNAPSHOT_SESSION: return "The session takes no snapshots";
        case LTTNG_ERR_ROTATION_NOT_AVAILABLE:
            return "A session that takes snapshots, or has no output, cannot be rotated";
        case LTTNG_ERR_ROTATION_SCHEDULE_SET: return "The session has such a schedule already";
        case LTTNG_ERR_ROTATION_SCHEDULE_NOT_SET: return "The session has no such schedule";
        case LTTNG_ERR_ROTATION_FAIL_CONSUMER: return "The trace could not be archived";
        case LTTNG_ERR_CLEAR_FAIL_CONSUMER: return "The trace could not be deleted";
        case LTTNG_ERR_INVALID_TRIGGER: return "The trigger is incomplete, or has a mistake";
        case LTTNG_ERR_TRIGGER_EXISTS: return "Such a trigger is registered already";
        case LTTNG_ERR_TRIGGER_NOT_FOUND: return "No such trigger is registered";
        case LTTNG_ERR_USER_NOT_FOUND: return "There is no such user";
        case LTTNG_ERR_GROUP_NOT_FOUND: return "There is no such group";
        case LTTNG_ERR_PROCESS_ATTR_TRACKER_INVALID_TRACKING_POLICY:
            return "The tracker holds all values, and no set of them";
        default: return "Unknown error code";
    }
}
