# The namespace is `exports`, as `export` is a keyword.
furrow_layer(furrow_export
    SOURCES chrome_writer.cpp conversion.cpp folded.cpp parquet.cpp perfetto_annotations.cpp perfetto_interner.cpp
            perfetto_samples.cpp perfetto_writer.cpp pprof.cpp stacks.cpp track_feeder.cpp track_writer.cpp
    USES furrow_lines furrow_profiles furrow_timeline furrow_view)
target_include_directories(furrow_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
