find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf zlib)

furrow_layer(furrow_symbols
    SOURCES debug_info.cpp elf_file.cpp file_search.cpp frame.cpp names.cpp symbol_table.cpp symbolizer.cpp
    USES furrow_text PkgConfig::elfutils)
