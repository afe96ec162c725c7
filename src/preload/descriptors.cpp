// liblttng-ust-fd.so keeps programs from closing LTTng's descriptors. Furrow has none in a program's table,
// so this library has only to exist, for the scripts that preload it.
