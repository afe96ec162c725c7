find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf zlib)
pkg_check_modules(compressors REQUIRED IMPORTED_TARGET liblzma libzstd)
# Distributions put its headers in a folder of their own, or not.
find_path(LIBIBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(LIBIBERTY iberty REQUIRED)

furrow_layer(furrow_symbols
    SOURCES compression.cpp debug_info.cpp dwarf_image.cpp elf_file.cpp file_search.cpp folder_index.cpp frame.cpp
            identity.cpp line_table.cpp names.cpp package_index.cpp runtime_blocks.cpp rust_names.cpp
            split_unit.cpp stored_answers.cpp suppressions.cpp symbol_table.cpp symbolizer.cpp unit.cpp unit_index.cpp
    USES furrow_io PkgConfig::elfutils PkgConfig::compressors ${LIBIBERTY})
target_include_directories(furrow_symbols SYSTEM PRIVATE ${LIBIBERTY_HEADERS})
# libiberty.h would otherwise declare basename() again, unlike the C library.
target_compile_definitions(furrow_symbols PRIVATE HAVE_DECL_BASENAME=1)
