add_subdirectory(lines)

# The namespace is `exports`, as `export` is a keyword.
furrow_layer(furrow_export
    SOURCES commentary.cpp debug_fields.cpp input_guard.cpp json_writer.cpp listing.cpp output.cpp overview.cpp
            progress.cpp typed_time.cpp
    USES furrow_analysis furrow_lines)
