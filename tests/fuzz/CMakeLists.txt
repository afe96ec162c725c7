# Needs clang, and "fuzzer-no-link" among FURROW_SANITIZERS: see docs/reader-internals.md.
option(FURROW_FUZZERS "Build the libFuzzer programs" OFF)

add_library(furrow_fuzz_replay OBJECT replay.cpp)
target_link_libraries(furrow_fuzz_replay PUBLIC furrow_os)
add_custom_target(fuzzers)
add_custom_target(replays)

# furrow_fuzzer(NAME target...)
#
# NAME.cpp defines what target.hpp declares, and seeds/NAME/ holds inputs to start from. This makes the test
# fuzz.NAME, and with FURROW_FUZZERS the program fuzz_NAME.
function(furrow_fuzzer name)
    add_library(${name}_target OBJECT ${name}.cpp)
    target_link_libraries(${name}_target PUBLIC ${ARGN})
    target_include_directories(${name}_target PRIVATE ..)
    target_compile_definitions(${name}_target PRIVATE FURROW_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
    add_executable(replay_${name})
    target_link_libraries(replay_${name} PRIVATE ${name}_target furrow_fuzz_replay)
    add_dependencies(replays replay_${name})
    add_test(NAME fuzz.${name} COMMAND replay_${name})
    if(FURROW_FUZZERS)
        add_executable(fuzz_${name} entry.cpp)
        target_link_libraries(fuzz_${name} PRIVATE ${name}_target -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz_${name} replay_${name})
    endif()
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
furrow_fuzzer(tsdl furrow_export)
furrow_fuzzer(ctf2 furrow_export)
furrow_fuzzer(packets furrow_export)
furrow_fuzzer(index furrow_export)
furrow_fuzzer(filter furrow_filter)
furrow_fuzzer(registry furrow_collector furrow_ctf_metadata furrow_filter)
furrow_fuzzer(records furrow_collector)
furrow_fuzzer(kept furrow_collector)
furrow_fuzzer(config furrow_session)
furrow_fuzzer(saved_session furrow_xml)
furrow_fuzzer(relay furrow_relay)
furrow_fuzzer(url furrow_relay)
furrow_fuzzer(symbol_listing furrow_symbols)
# libfurrow.so exports none of this.
furrow_layer(furrow_elf_image SOURCES ${PROJECT_SOURCE_DIR}/src/runtime/elf_image.cpp
                                      ${PROJECT_SOURCE_DIR}/src/runtime/memory.cpp USES furrow_os)
furrow_fuzzer(elf furrow_elf_image)
