find_package(PkgConfig REQUIRED)
pkg_check_modules(elf_readers REQUIRED IMPORTED_TARGET libdw libelf)

furrow_layer(furrow_sampler
    SOURCES
        binaries.cpp
        blocked_call.cpp
        code_map.cpp
        jit_map.cpp
        joined_programs.cpp
        kernel_events.cpp
        profile_writer.cpp
        proxy_writer.cpp
        sampler.cpp
        stack_walk.cpp
        ../unwinding/unwind_tables.cpp
    USES furrow_collector PkgConfig::elf_readers)
