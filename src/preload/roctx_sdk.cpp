// librocprofiler-sdk-roctx.so: what it has beyond libroctx64.so. Each function returns 0 for success.

#include <unistd.h>

#include "os/newer_names.hpp"
#include "preload/event.hpp"

using namespace furrow::preload;

namespace {

constinit Event<Address> identified{"roctx:get_thread_id", "roctx_tid"};

[[gnu::constructor]] void load() { announce(identified); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int roctxGetThreadId(uint64_t* thread) {
    if (thread == nullptr) return -1;
    *thread = static_cast<uint64_t>(furrow::os::thread_id());
    identified(__builtin_return_address(0), reinterpret_cast<Address>(*thread));
    return 0;
}

// These are requests to a GPU profiler. There is none, and the provider has no event for them.
int roctxProfilerPause(uint64_t /*thread*/) { return 0; }
int roctxProfilerResume(uint64_t /*thread*/) { return 0; }
int roctxNameOsThread(const char* /*name*/) { return 0; }
int roctxNameHsaAgent(const char* /*name*/, const void* /*agent*/) { return 0; }
int roctxNameHipDevice(const char* /*name*/, int /*device*/) { return 0; }
int roctxNameHipStream(const char* /*name*/, const void* /*stream*/) { return 0; }
}
#pragma GCC visibility pop
