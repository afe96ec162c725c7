/* Registers the events of an executable or shared library when it is loaded, and ends that when it goes.
 * Each source file brings a copy of all this; the first constructor to run does the work. */
#ifndef FURROW_DETAIL_MODULE_H
#define FURROW_DETAIL_MODULE_H

#include "sections.h"

FURROW_SECTION_BOUNDS(struct furrow_event, furrow_events);

/* Nonzero while registered. */
#ifdef __cplusplus
extern "C" {
#endif
extern FURROW_HIDDEN int furrow_module;
__attribute__((__weak__)) int furrow_module;
#ifdef __cplusplus
}
#endif

FURROW_AT_LOAD void furrow_load_module(void) {
    if (furrow_module) return;
    furrow_module = 1;
    furrow_register_events(&furrow_module, __start_furrow_events, __stop_furrow_events);
}

FURROW_AT_UNLOAD void furrow_unload_module(void) {
    if (!furrow_module) return;
    furrow_module = 0;
    furrow_unregister(&furrow_module);
}

#endif
