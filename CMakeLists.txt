cmake_minimum_required(VERSION 3.25)
project(Furrow VERSION 0.1.0 DESCRIPTION "A user-space tracer for Linux" LANGUAGES C CXX)

option(FURROW_TOOLS "Build the furrow command as well as the runtime library" ${PROJECT_IS_TOP_LEVEL})
option(FURROW_TESTS "Build the tests" OFF)
option(FURROW_WARNINGS_ARE_ERRORS "Stop at a compiler warning" OFF)
set(FURROW_SANITIZERS "" CACHE STRING "The argument of -fsanitize=, such as address,undefined")

include(cmake/Targets.cmake)

# Each folder uses only those before it.
add_subdirectory(src/os)
add_subdirectory(src/filter)
add_subdirectory(src/shm)
add_subdirectory(src/runtime)
if(FURROW_TOOLS)
    add_subdirectory(src/preload)
    add_subdirectory(src/compat)
    add_subdirectory(src/text)
    add_subdirectory(src/ctf)
    add_subdirectory(src/collector)
    add_subdirectory(src/session)
    add_subdirectory(src/symbols)
    add_subdirectory(src/analysis)
    add_subdirectory(src/export)
    add_subdirectory(src/cli)
endif()

include(cmake/Install.cmake)

if(FURROW_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
