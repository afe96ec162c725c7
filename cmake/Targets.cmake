# The settings that all of the project's targets share.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# `furrow` looks for the rest of its installation beside its own folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra $<$<BOOL:${FURROW_WARNINGS_ARE_ERRORS}>:-Werror>)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT FURROW_WARNINGS_ARE_ERRORS)
    # The other project's choice of warnings is for its own code.
    add_compile_options(-w)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # gcc 12 sees overlapping copies in std::string's own concatenation (its bug 105329).
    add_compile_options(-Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # gcc takes each source file of a unity build for a header.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(FURROW_SANITIZERS)
    add_compile_options(-fsanitize=${FURROW_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${FURROW_SANITIZERS})
endif()
if(FURROW_THREAD_SANITIZER)
    # For the tools alone: ThreadSanitizer knows neither restartable sequences nor memory that processes share.
    set(is_tool $<NOT:$<BOOL:$<TARGET_PROPERTY:FURROW_RUNS_IN_PROGRAMS>>>)
    add_compile_options($<${is_tool}:-fsanitize=thread> $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
    add_link_options($<${is_tool}:-fsanitize=thread>)
endif()

find_package(Threads REQUIRED)
if(FURROW_TOOLS)
    find_package(fmt REQUIRED)
    # clang and gcc mangle a template of {fmt} 9 differently, and its library is usually built with gcc.
    set(furrow_fmt fmt::fmt)
    if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND fmt_VERSION VERSION_LESS 10)
        set(furrow_fmt fmt::fmt-header-only)
    endif()
    find_package(CLI11 REQUIRED)
    find_package(tsl-robin-map REQUIRED)
    find_package(nlohmann_json REQUIRED)
    find_package(pugixml REQUIRED)
endif()

# furrow_layer(NAME SOURCES file... [USES target...])
#
# A static library of the current folder. Its headers are included as "folder/name.hpp". Including a header
# of a layer that is not in USES ends in a link error.
function(furrow_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
    add_library(${name} STATIC ${layer_SOURCES})
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
                                              $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${name} PUBLIC ${layer_USES})
endfunction()

# For code that runs inside traced programs.
function(furrow_needs_libc_alone name)
    target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                           -fasynchronous-unwind-tables -ffunction-sections -fno-plt)
    # Also in another project's debug build: unoptimized code would be slow, and call into the C++ library.
    target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-O2>)
    # So would its checks.
    target_compile_options(${name} PRIVATE -U_GLIBCXX_ASSERTIONS)
    # Otherwise a change elsewhere moves the events' path within its cache lines, and its cost by a tenth.
    target_compile_options(${name} PRIVATE -falign-functions=64)
    # Valgrind 3.19 gives up on a program if any of its libraries has clang's DWARF 5.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fdebug-default-version=4>)
    if(FURROW_SANITIZERS)
        target_compile_options(${name} PRIVATE -fno-sanitize=vptr)
    endif()
    set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                             UNITY_BUILD OFF FURROW_RUNS_IN_PROGRAMS ON)
endfunction()

# furrow_guest_library(TARGET NAME SOVERSION FOLDER source...)
#
# libNAME.so, which is loaded into traced programs beside the runtime, from lib/furrow/FOLDER.
function(furrow_guest_library target name version folder)
    add_library(${target} SHARED ${ARGN})
    furrow_needs_libc_alone(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${target} PRIVATE furrow Threads::Threads ${CMAKE_DL_LIBS})
    # nodelete: other threads may still be in it when one closes it. now: no event calls the loader.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete,-z,now)
    if(NOT FURROW_SANITIZERS)
        target_link_options(${target} PRIVATE LINKER:--no-undefined)
    endif()
    set(runtime_folder lib)
    cmake_path(RELATIVE_PATH runtime_folder BASE_DIRECTORY lib/furrow/${folder})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} LINKER_LANGUAGE C
                          INSTALL_RPATH "$ORIGIN;$ORIGIN/${runtime_folder}")
endfunction()
