find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)

furrow_layer(furrow_tracks
    SOURCES chrome_writer.cpp conversion.cpp folded.cpp nesting.cpp perfetto_annotations.cpp perfetto_interner.cpp
            perfetto_writer.cpp track_feeder.cpp track_writer.cpp
    USES furrow_export)
target_include_directories(furrow_tracks SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
