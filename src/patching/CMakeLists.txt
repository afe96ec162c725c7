if(NOT FURROW_CALLS)
    furrow_layer(furrow_patching SOURCES probe_pattern.cpp selection.cpp USES furrow_symbols)
    return()
endif()

find_package(zydis 4 QUIET)
if(NOT zydis_FOUND)
    message(FATAL_ERROR "Zydis 4 was not found. Install it, or leave out --call and --probe with -DFURROW_CALLS=OFF.")
endif()

furrow_layer(furrow_patching
    SOURCES
        area.cpp
        code_image.cpp
        exception_tables.cpp
        findings.cpp
        instruction.cpp
        matching.cpp
        object_file.cpp
        object_plan.cpp
        passing.cpp
        plan_cache.cpp
        probe_pattern.cpp
        probes.cpp
        references.cpp
        region_code.cpp
        region_patch.cpp
        selection.cpp
        signatures.cpp
        trampoline_frames.cpp
        trampolines.cpp
    USES furrow_sampler furrow_symbols Zydis::Zydis)
