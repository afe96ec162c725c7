/* Uses what LTTng-UST gained after 2.13: BLOB fields, and the tracker of descriptors. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "later_events.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/ust-fd.h>
#include <unistd.h>

int main(void) {
    const uint8_t bytes[] = {0, 0xFE};
    lttng_ust_tracepoint(later, blobs, bytes);

    lttng_ust_lock_fd_tracker();
    const int spared = lttng_ust_add_fd_to_tracker(open("/dev/null", O_RDONLY));
    lttng_ust_unlock_fd_tracker();
    const int other = open("/dev/null", O_RDONLY);
    if (lttng_ust_safe_close_fd(spared, close) != -1 || errno != EBADF) return 1;
    if (lttng_ust_safe_closefrom_fd(3, close) != 0) return 2;
    return fcntl(spared, F_GETFD) >= 0 && fcntl(other, F_GETFD) < 0 ? 0 : 3;
}
