find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
furrow_layer(furrow_ctf_packed SOURCES archive.cpp compression.cpp frame_decoder.cpp frame_encoder.cpp
             USES furrow_io PkgConfig::zstd)
