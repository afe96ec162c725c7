// liblttng-ust-tracepoint.so and liblttng-ust-common.so. Their symbols are in liblttng-ust.so, which they
// need. They are not links to it, since a preloaded library answers only to its own soname.
