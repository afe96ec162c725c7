/* For programs that close descriptors which they did not open. Furrow keeps none of its own, so these spare
 * only those that the program has added itself. */
#ifndef FURROW_LTTNG_UST_FD_H
#define FURROW_LTTNG_UST_FD_H

#include <furrow/detail/abi.h>
#include <stdio.h>

/* Adding and deleting need the lock, which a thread may take again. The first returns the descriptor, which
 * has a new number if it was one of the three standard ones, or a negative errno value. */
FURROW_API int lttng_ust_add_fd_to_tracker(int descriptor);
FURROW_API void lttng_ust_delete_fd_from_tracker(int descriptor);
FURROW_API void lttng_ust_lock_fd_tracker(void);
FURROW_API void lttng_ust_unlock_fd_tracker(void);

/* For a descriptor that has been added, the first two fail with EBADF, and the others pass over it. */
FURROW_API int lttng_ust_safe_close_fd(int descriptor, int (*close_one)(int));
FURROW_API int lttng_ust_safe_fclose_stream(FILE* stream, int (*close_stream)(FILE*));
FURROW_API int lttng_ust_safe_closefrom_fd(int first, int (*close_one)(int));
FURROW_API int lttng_ust_safe_close_range_fd(unsigned int first, unsigned int last, int flags,
                                             int (*close_all)(unsigned int, unsigned int, int));

#endif
