set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

function(furrow_preload name version folder)
    furrow_guest_library(furrow_${name} ${name} ${version} ${folder} ${ARGN})
    install(TARGETS furrow_${name} LIBRARY DESTINATION lib/furrow/${folder})
endfunction()

# Several helpers define its variable, which ASan would report.
set_source_files_properties(addresses.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
furrow_preload(lttng-ust-cyg-profile 1 lttng/lib addresses.cpp fibers.cpp functions.cpp)
furrow_preload(lttng-ust-cyg-profile-fast 1 lttng/lib addresses.cpp fibers.cpp functions_fast.cpp)
furrow_preload(lttng-ust-fd 1 lttng/lib descriptors.cpp)
furrow_preload(lttng-ust-fork 1 lttng/lib fork.cpp)

furrow_preload(lttng-ust-dl 1 lttng/lib libraries.cpp)
# In every kind of build: dlopen() has to jump to the loader's, not call it.
set_source_files_properties(libraries.cpp PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")

set(stacks addresses.cpp stacks/call_stack.cpp stacks/rule_cache.cpp ../unwinding/unwind_tables.cpp)
furrow_preload(lttng-ust-libc-wrapper 1 lttng/lib ${stacks} memory/allocator.cpp memory/byte_sampler.cpp
               memory/entry_points.cpp memory/heap_map.cpp memory/mappings.cpp leaks/leak_check.cpp
               leaks/process_memory.cpp leaks/reachability.cpp leaks/roots.cpp leaks/stopped_threads.cpp)
# In every kind of build: malloc() has to jump to the function that records it, whose stack starts at the caller.
# Optimizing at link time would overlook the symbols that only assembly uses.
set_source_files_properties(memory/allocator.cpp memory/entry_points.cpp PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-lto")
furrow_preload(lttng-ust-pthread-wrapper 1 lttng/lib ${stacks} locks/lock_events.cpp locks/mutexes.cpp
               locks/other_locks.cpp locks/shared_memory.cpp)
furrow_preload(furrow-profile 1 lttng/lib ${stacks} profile/descriptor_names.cpp profile/files.cpp profile/locks.cpp
               profile/sleeps.cpp profile/tick_signal.cpp profile/timers.cpp profile/waits.cpp)
# Its functions have the names of some that a fortified build would define inline.
target_compile_options(furrow_furrow-profile PRIVATE -U_FORTIFY_SOURCE)
# Before glibc 2.34 the timers are there.
target_link_libraries(furrow_furrow-profile PRIVATE rt)
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES Threads::Threads)
check_cxx_symbol_exists(sem_clockwait semaphore.h FURROW_LIBC_HAS_CLOCKED_WAITS)
if(NOT FURROW_LIBC_HAS_CLOCKED_WAITS)
    foreach(helper furrow_lttng-ust-pthread-wrapper furrow_furrow-profile)
        target_link_options(${helper} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/clocked_waits.map)
    endforeach()
endif()
foreach(helper furrow_lttng-ust-libc-wrapper furrow_lttng-ust-pthread-wrapper furrow_furrow-profile)
    # A sanitizer allocates while it starts, before it could check any of this, and would not let a stack be read.
    target_compile_options(${helper} PRIVATE -fno-sanitize=all -fno-builtin-malloc)
endforeach()
furrow_preload(furrow-new-wrapper 1 lttng/lib memory/operators.cpp)
target_link_libraries(furrow_furrow-new-wrapper PRIVATE furrow_lttng-ust-libc-wrapper)

if(FURROW_CALLS)
    furrow_preload(furrow-hooks 1 lttng/lib addresses.cpp hooks/areas.cpp hooks/attachment.cpp hooks/events.cpp
                   hooks/fibers.cpp hooks/machine.cpp hooks/open_calls.cpp hooks/recorder_link.cpp hooks/thread_memory.cpp)
    # A hook may come between any two instructions, and saves only the registers that these two files can change.
    target_compile_options(furrow_furrow-hooks PRIVATE -fno-sanitize=all -fno-stack-protector)
    set_source_files_properties(hooks/open_calls.cpp PROPERTIES COMPILE_OPTIONS "-mno-sse;-mno-mmx")
    set_source_files_properties(hooks/machine.cpp PROPERTIES COMPILE_OPTIONS -mno-avx)
    furrow_preload(furrow-limited-functions 1 lttng/lib hooks/limited_functions.cpp)
    target_link_libraries(furrow_furrow-limited-functions PRIVATE furrow_furrow-hooks)
endif()

# In a folder of their own, so that `furrow env` does not hide an installed ROCm's.
furrow_preload(roctx64 4 roctx roctx.cpp)
target_link_options(furrow_roctx64 PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/roctx.map)
furrow_preload(rocprofiler-sdk-roctx 1 roctx roctx_sdk.cpp)
target_link_options(furrow_rocprofiler-sdk-roctx PRIVATE LINKER:--no-as-needed)
target_link_libraries(furrow_rocprofiler-sdk-roctx PRIVATE furrow_roctx64)
