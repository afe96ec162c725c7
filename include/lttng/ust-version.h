/* The version of LTTng-UST whose interface these headers give. CMake's FindLTTngUST reads the numbers. */
#ifndef FURROW_LTTNG_UST_VERSION_H
#define FURROW_LTTNG_UST_VERSION_H

#define LTTNG_UST_MAJOR_VERSION 2
#define LTTNG_UST_MINOR_VERSION 13
#define LTTNG_UST_PATCHLEVEL_VERSION 5
#define LTTNG_UST_VERSION "2.13.5"
#define LTTNG_UST_LIB_SONAME_MAJOR 1

#endif
