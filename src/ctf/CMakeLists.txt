# What a writer of traces needs.
furrow_layer(furrow_ctf_model
    SOURCES ctf2_writer.cpp field_class.cpp index.cpp trace_class.cpp tsdl_writer.cpp
    USES furrow_text nlohmann_json::nlohmann_json)

add_subdirectory(metadata)
add_subdirectory(packed)
add_subdirectory(reader)

# The reader as it is installed, with <furrow/reader.hpp> as its only header.
add_library(furrow_reader SHARED reader/library.cpp)
add_library(Furrow::reader ALIAS furrow_reader)
set_target_properties(furrow_reader PROPERTIES OUTPUT_NAME furrow-reader EXPORT_NAME reader SOVERSION 1
                                               CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(furrow_reader INTERFACE cxx_std_17)
target_include_directories(furrow_reader PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:include>)
target_link_libraries(furrow_reader PRIVATE furrow_ctf)
target_link_options(furrow_reader PRIVATE LINKER:--exclude-libs,ALL,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library.map)
install(TARGETS furrow_reader EXPORT FurrowReaderTargets LIBRARY DESTINATION lib)
install(EXPORT FurrowReaderTargets NAMESPACE Furrow:: DESTINATION lib/cmake/Furrow)
configure_file(furrow-reader.pc.in furrow-reader.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/furrow-reader.pc DESTINATION lib/pkgconfig)
