find_package(PkgConfig REQUIRED)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
furrow_layer(furrow_sql
    SOURCES functions.cpp listings.cpp querying.cpp result_printer.cpp rewriting.cpp row_store.cpp sqlite.cpp
            virtual_tables.cpp
    USES furrow_query PkgConfig::sqlite)
