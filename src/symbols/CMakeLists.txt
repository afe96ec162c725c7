find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf zlib)
# Distributions put its headers in a folder of their own, or not.
find_path(LIBIBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(LIBIBERTY iberty REQUIRED)

furrow_layer(furrow_symbols
    SOURCES debug_info.cpp elf_file.cpp file_search.cpp frame.cpp names.cpp runtime_blocks.cpp rust_names.cpp
            symbol_table.cpp symbolizer.cpp
    USES furrow_text PkgConfig::elfutils ${LIBIBERTY})
target_include_directories(furrow_symbols SYSTEM PRIVATE ${LIBIBERTY_HEADERS})
# libiberty.h would otherwise declare basename() again, unlike the C library.
target_compile_definitions(furrow_symbols PRIVATE HAVE_DECL_BASENAME=1)
