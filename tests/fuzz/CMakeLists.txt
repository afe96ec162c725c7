# Needs clang, and "fuzzer-no-link" among FURROW_SANITIZERS: see docs/reader-internals.md.
option(FURROW_FUZZERS "Build the libFuzzer programs" OFF)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(..)
add_compile_definitions(FURROW_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# One program and one unit, as most of a target's time in the compiler and in clang-tidy goes to its headers.
add_executable(replays replay.cpp)
set_target_properties(replays PROPERTIES OUTPUT_NAME replay UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(replays PRIVATE -O0)
add_custom_target(fuzzers)
add_dependencies(fuzzers replays)

# furrow_fuzzer(NAME target... [SOURCES file...])
#
# NAME.cpp adds a target to those of target.hpp. This makes the test fuzz.NAME, and with FURROW_FUZZERS the program
# fuzz_NAME. SOURCES are files of src/ that it needs without the rest of their layer.
function(furrow_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" SOURCES)
    list(TRANSFORM fuzzer_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/)
    target_sources(replays PRIVATE ${name}.cpp ${fuzzer_SOURCES})
    target_link_libraries(replays PRIVATE ${fuzzer_UNPARSED_ARGUMENTS})
    add_test(NAME fuzz.${name} COMMAND replays ${name})
    if(FURROW_FUZZERS)
        add_executable(fuzz_${name} entry.cpp ${name}.cpp ${fuzzer_SOURCES})
        target_link_libraries(fuzz_${name} PRIVATE ${fuzzer_UNPARSED_ARGUMENTS} -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz_${name})
    endif()
endfunction()

furrow_fuzzer(tsdl furrow_lines)
furrow_fuzzer(ctf2 furrow_lines)
furrow_fuzzer(packets furrow_lines)
furrow_fuzzer(index furrow_lines)
furrow_fuzzer(filter furrow_filter)
furrow_fuzzer(registry furrow_collector furrow_ctf_metadata furrow_filter)
furrow_fuzzer(records furrow_collector)
furrow_fuzzer(kept furrow_collector)
furrow_fuzzer(config furrow_control)
furrow_fuzzer(saved_session furrow_xml)
furrow_fuzzer(relay furrow_relay)
furrow_fuzzer(url furrow_relay)
furrow_fuzzer(agent furrow_agent)
furrow_fuzzer(symbol_listing furrow_text SOURCES symbols/symbol_table.cpp)
furrow_fuzzer(quantity furrow_text)
furrow_fuzzer(line_table furrow_os SOURCES symbols/line_table.cpp)
furrow_fuzzer(package_index furrow_os SOURCES symbols/package_index.cpp)
furrow_fuzzer(elf furrow_os SOURCES runtime/elf_image.cpp runtime/memory.cpp)
furrow_fuzzer(spelling furrow_os)
furrow_fuzzer(seccomp furrow_os SOURCES runtime/seccomp.cpp)
furrow_fuzzer(unwind_tables furrow_sampler)
furrow_fuzzer(jit_map furrow_sampler)
furrow_fuzzer(packed furrow_ctf_packed SOURCES symbols/stored_answers.cpp)
furrow_fuzzer(sql_text furrow_io PkgConfig::sqlite SOURCES query/sql/rewriting.cpp query/sql/sqlite.cpp)
furrow_fuzzer(suppressions furrow_text SOURCES symbols/suppressions.cpp)
if(FURROW_CALLS)
    find_package(zydis 4 REQUIRED)
    furrow_fuzzer(machine_code furrow_sampler Zydis::Zydis
                  SOURCES patching/area.cpp patching/code_image.cpp patching/exception_tables.cpp patching/instruction.cpp
                          patching/object_plan.cpp patching/references.cpp patching/region_code.cpp
                          patching/region_patch.cpp patching/trampoline_frames.cpp patching/trampolines.cpp)
    furrow_fuzzer(probe_notes furrow_text SOURCES patching/probe_pattern.cpp patching/probes.cpp)
endif()
