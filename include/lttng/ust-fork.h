/* What a program calls to tell the tracer of changes that it cannot see. fork() needs none of this; the first
 * three are for a raw clone(). liblttng-ust-fork.so makes the other calls for a program that does not. */
#ifndef FURROW_LTTNG_UST_FORK_H
#define FURROW_LTTNG_UST_FORK_H

#include <furrow/detail/abi.h>
#include <signal.h>

FURROW_API void lttng_ust_before_fork(sigset_t* saved_signals);
FURROW_API void lttng_ust_after_fork_parent(sigset_t* saved_signals);
FURROW_API void lttng_ust_after_fork_child(sigset_t* saved_signals);

FURROW_API void lttng_ust_after_setns(void);
FURROW_API void lttng_ust_after_unshare(void);
FURROW_API void lttng_ust_after_setuid(void);
FURROW_API void lttng_ust_after_setgid(void);
FURROW_API void lttng_ust_after_seteuid(void);
FURROW_API void lttng_ust_after_setegid(void);
FURROW_API void lttng_ust_after_setreuid(void);
FURROW_API void lttng_ust_after_setregid(void);
FURROW_API void lttng_ust_after_setresuid(void);
FURROW_API void lttng_ust_after_setresgid(void);

/* After the calling thread has changed its name. */
FURROW_API void lttng_ust_context_procname_reset(void);

#endif
