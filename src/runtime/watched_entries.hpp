#pragma once

// The watched functions that return twice. They can have no stack frame, so watched_entries.cpp has them in
// assembly.
#pragma GCC visibility push(hidden)
extern "C" {

int furrow_watched_vfork();
void furrow_before_vfork() noexcept;
/// Only in the parent, with the kernel's result. Returns what vfork() does.
int furrow_after_vfork(long result) noexcept;

/// Each calls furrow_before_setjmp(), and jumps to its original.
int furrow_watched_setjmp();
int furrow_watched__setjmp();
int furrow_watched___sigsetjmp();
extern void* furrow_original_setjmp;
extern void* furrow_original__setjmp;
extern void* furrow_original___sigsetjmp;
void furrow_before_setjmp() noexcept;
}
#pragma GCC visibility pop
