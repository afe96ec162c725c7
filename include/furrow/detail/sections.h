/* Lists that the linker gathers from all the source files of an executable or shared library. */
#ifndef FURROW_DETAIL_SECTIONS_H
#define FURROW_DETAIL_SECTIONS_H

#include "abi.h"

/* `retain` keeps the entries through --gc-sections. clang's ASan would put red zones between them. */
#if __has_attribute(__retain__)
#define FURROW_RETAINED __attribute__((__retain__))
#else
#define FURROW_RETAINED
#endif
#ifdef __clang__
#define FURROW_UNPADDED __attribute__((__no_sanitize__("address")))
#else
#define FURROW_UNPADDED
#endif

/* For what a program and its library may both define, which ASan reports unless it is in a named section. */
#define FURROW_SHARED_DATA __attribute__((__section__(".data.furrow"))) FURROW_UNPADDED
#define FURROW_SHARED_CONSTANT __attribute__((__section__(".data.rel.ro.furrow"))) FURROW_UNPADDED

#define FURROW_SECTION_ENTRY(type, section, name) \
    static type* name __attribute__((__section__(#section), __used__)) FURROW_RETAINED FURROW_UNPADDED

/* Weak, because the section may be empty. */
#define FURROW_SECTION_BOUNDS(type, section)                                         \
    FURROW_EXTERN FURROW_HIDDEN __attribute__((__weak__)) type* __start_##section[]; \
    FURROW_EXTERN FURROW_HIDDEN __attribute__((__weak__)) type* __stop_##section[]

/* The first priority open to programs: before their constructors, and after their destructors. */
#define FURROW_AT_LOAD static __attribute__((__constructor__(101))) FURROW_UNTRACED
#define FURROW_AT_UNLOAD static __attribute__((__destructor__(101))) FURROW_UNTRACED

#endif
