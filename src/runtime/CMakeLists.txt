add_library(furrow SHARED
    application_contexts.cpp
    attachment.cpp
    contexts.cpp
    counters.cpp
    description.cpp
    descriptor_tracker.cpp
    elf_image.cpp
    event_types.cpp
    facts.cpp
    filter.cpp
    libraries.cpp
    lifetime.cpp
    listener.cpp
    loaded_objects.cpp
    maps.cpp
    memory.cpp
    memory_locks.cpp
    messages.cpp
    modules.cpp
    own_events.cpp
    places.cpp
    plug_ins.cpp
    proc_files.cpp
    process_events.cpp
    redirection.cpp
    registration.cpp
    retention.cpp
    scopes.cpp
    scratch.cpp
    seccomp.cpp
    session.cpp
    inline_prefilter.cpp
    prefilter.cpp
    resident_memory.cpp
    state_dump.cpp
    threads.cpp
    tracer.cpp
    watched_calls.cpp
    watched_entries.cpp
    watched_lifetime.cpp
    write.cpp
)
add_library(Furrow::furrow ALIAS furrow)
furrow_needs_libc_alone(furrow)
target_include_directories(furrow PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_definitions(furrow PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
# Also inside another project, where it is nearly all of the build. The events' path stays in a unit of its
# own, so that what the compiler inlines there does not depend on the rest.
set_target_properties(furrow furrow_shm PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(write.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# So does furrow_identity, so that the library goes by what its file says, and not by a folded constant.
set_source_files_properties(lifetime.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(furrow PRIVATE furrow_shm Threads::Threads ${CMAKE_DL_LIBS})

# The C driver, with no implicit C++ libraries, and no symbol left for them to supply.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set_target_properties(furrow PROPERTIES LINKER_LANGUAGE C VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
                      SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# nodelete: the kernel and the threads keep pointers into the library. now: no event calls the loader.
target_link_options(furrow PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,now")
if(NOT FURROW_SANITIZERS)
    target_link_options(furrow PRIVATE LINKER:--no-undefined)
endif()

# Sanitizers do not link statically, and objcopy cannot change code that is left for link-time optimization.
if(NOT FURROW_SANITIZERS AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    add_subdirectory(static)
endif()
