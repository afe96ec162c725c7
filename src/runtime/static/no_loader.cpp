// Stands in for the uses of dlopen(), which a static program cannot call back through. They are in one file
// since the linker takes only those members of an archive that something refers to.

#include <lttng/detail/definitions.h>

// The runtime's, for LTTng's plug-ins.
extern "C" {
void* furrow_no_dlopen(const char* /*path*/, int /*flags*/) { return nullptr; }
void* furrow_no_dlsym(void* /*library*/, const char* /*name*/) { return nullptr; }
const char* furrow_no_dlerror() { return "the program is linked statically"; }
}

namespace {

/// LTTng's headers would open libfurrow.so for this, and so bring in a second runtime.
void register_tracepoints() {
    furrow_tracepoint_list.loaded = 1;
    if (+__start_furrow_tracepoints == +__stop_furrow_tracepoints) return;
    furrow_tracepoint_list.unregister = furrow_unregister;
    furrow_register_tracepoints(&furrow_tracepoint_list, __start_furrow_tracepoints,
                                __stop_furrow_tracepoints);
}

// After the runtime's constructor and before the headers', at a priority that the attribute does not allow.
[[gnu::section(".init_array.00100"), gnu::used]] void (*start)() = register_tracepoints;

}  // namespace
