/* A program of this release's time, in C and in C++. Later headers must give it the same events. */
#include <furrow/context.h>
#include <furrow/trace.h>
#include <lttng/tracef.h>
#include <lttng/tracelog.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

#ifdef __cplusplus
#include <chrono>
#include <string>
#include <vector>

enum class Colour { red, green };
FURROW_ENUM(Colour, red, green);

struct Point {
    int x, y;
};
FURROW_STRUCT(Point, x, y);

struct Street {};
static std::string to_furrow(const Street&) { return "High Street"; }
#endif

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
static void* volatile receipt;

static struct furrow_context_value current_user(void* name) { return furrow_context_string((char*)name); }

static void sell(int id) {
    FURROW_SCOPE("shop:checkout", id);
    pthread_mutex_lock(&till);
    receipt = malloc(100);
    if (id == 1) free(receipt);
    FURROW_EVENT("shop:order", id, (customer, "Zo\303\253"), (total, id * 2.5), (is_paid, (bool)(id == 1)));
    FURROW_COUNTER("shop:queue_depth", 2 - id);
    pthread_mutex_unlock(&till);
}

/* With an argument, it ends by killing the process of that number. */
int main(int count, char** words) {
    static char user[] = "ada";
    furrow_retain("shop:limits");
    furrow_register_context("shop:user", current_user, user);
    FURROW_SCOPE_AT(FURROW_LEVEL_INFO, "shop:day");
    /* Only compiled: its duration would differ from one run to the next. */
    if (count > 2) {
        FURROW_TIMED_SCOPE("shop:timed", count);
        FURROW_TIMED_SCOPE_AT(FURROW_LEVEL_INFO, "shop:timed_too");
    }
    sell(1);
    sell(2);
    FURROW_EVENT_AT(FURROW_LEVEL_WARNING, "shop:limits", (least, INT64_MIN), (most, UINT64_MAX));
    FURROW_COUNTER_AT(FURROW_LEVEL_DEBUG, "shop:load", 0.25f);
#ifdef __cplusplus
    const std::vector<short> sizes{38, 42};
    FURROW_EVENT("shop:item", (colour, Colour::green), (shelf, (Point{3, -4})), sizes, (street, Street{}));
    FURROW_EVENT("shop:delivery", (delay, std::chrono::milliseconds(250)));
#endif
    furrow_unregister_context("shop:user");
    lttng_ust_tracef("sold %d", 2);
    lttng_ust_tracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE, "closing");
    return count > 1 ? kill(atoi(words[1]), SIGKILL) : 0;
}
