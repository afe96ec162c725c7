// The watched functions that glibc's archive also has under a second name.

#include "runtime/static/watchers.hpp"

#define FURROW_WATCHED_BY_SECOND_NAME(name)                                            \
    Word furrow_libc_##name(Word, Word, Word, Word, Word, Word, Word) asm("__" #name); \
    FURROW_WATCHED(#name, name, furrow_libc_##name)

namespace furrow::runtime {

FURROW_WATCHED_BY_SECOND_NAME(clone)
#if __GLIBC_PREREQ(2, 34)
FURROW_WATCHED_BY_SECOND_NAME(pthread_setname_np)
#endif
FURROW_WATCHED_BY_SECOND_NAME(setgid)
FURROW_WATCHED_BY_SECOND_NAME(setregid)
FURROW_WATCHED_BY_SECOND_NAME(setresgid)
FURROW_WATCHED_BY_SECOND_NAME(setresuid)
FURROW_WATCHED_BY_SECOND_NAME(setreuid)
FURROW_WATCHED_BY_SECOND_NAME(setuid)

}  // namespace furrow::runtime
