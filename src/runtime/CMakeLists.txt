add_library(furrow SHARED
    application_contexts.cpp
    contexts.cpp
    counters.cpp
    description.cpp
    elf_image.cpp
    event_types.cpp
    facts.cpp
    filter.cpp
    libraries.cpp
    lifetime.cpp
    listener.cpp
    loaded_objects.cpp
    memory.cpp
    messages.cpp
    modules.cpp
    own_events.cpp
    places.cpp
    plug_ins.cpp
    registration.cpp
    session.cpp
    sieve.cpp
    state_dump.cpp
    threads.cpp
    tracer.cpp
    write.cpp
)
add_library(Furrow::furrow ALIAS furrow)
furrow_needs_libc_alone(furrow)
target_include_directories(furrow PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_source_files_properties(lifetime.cpp PROPERTIES COMPILE_DEFINITIONS FURROW_VERSION="${PROJECT_VERSION}")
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
