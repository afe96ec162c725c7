/* A session's buffers. Sizes are in bytes, and times in microseconds. */
#ifndef FURROW_LTTNG_CHANNEL_H
#define FURROW_LTTNG_CHANNEL_H

#include <lttng/event.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lttng_channel_attr {
    /* 1, 0, or -1 for the session's default. */
    int overwrite;
    uint64_t subbuf_size;
    uint64_t num_subbuf;
    unsigned int switch_timer_interval;
    unsigned int read_timer_interval;
    enum lttng_event_output output;
    uint64_t tracefile_size;
    uint64_t tracefile_count;
    unsigned int live_timer_interval;
    uint32_t align_to_64;
    union {
        uint64_t padding;
        void* ptr;
    } extended;
    char padding[LTTNG_SYMBOL_NAME_LEN + 12];
};

struct lttng_channel {
    char name[LTTNG_SYMBOL_NAME_LEN];
    uint32_t enabled;
    struct lttng_channel_attr attr;
    char padding[16];
};

/* With LTTng's defaults. */
struct lttng_channel* lttng_channel_create(struct lttng_domain* domain);
void lttng_channel_destroy(struct lttng_channel* channel);

/* For a structure of the caller's, which must have been zeroed. */
void lttng_channel_set_default_attr(struct lttng_domain* domain, struct lttng_channel_attr* attr);

/* A channel that exists keeps its attributes. */
int lttng_enable_channel(struct lttng_handle* handle, struct lttng_channel* chan);
int lttng_disable_channel(struct lttng_handle* handle, const char* name);
int lttng_list_channels(struct lttng_handle* handle, struct lttng_channel** channels);

/* These need a channel from lttng_channel_create() or lttng_list_channels(). A timeout of -1 has no end. */
int lttng_channel_get_monitor_timer_interval(struct lttng_channel* chan, uint64_t* monitor_timer_interval);
int lttng_channel_set_monitor_timer_interval(struct lttng_channel* chan, uint64_t monitor_timer_interval);
int lttng_channel_get_blocking_timeout(struct lttng_channel* chan, int64_t* blocking_timeout);
int lttng_channel_set_blocking_timeout(struct lttng_channel* chan, int64_t blocking_timeout);
int lttng_channel_get_discarded_event_count(struct lttng_channel* chan, uint64_t* discarded_events);

/* Gives 0: Furrow counts overwritten events one by one, among the discarded. */
int lttng_channel_get_lost_packet_count(struct lttng_channel* chan, uint64_t* lost_packets);

#ifdef __cplusplus
}
#endif

#endif
