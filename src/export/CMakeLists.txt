# The namespace is `exports`, as `export` is a keyword.
furrow_layer(furrow_export
    SOURCES csv_format.cpp debug_fields.cpp digits.cpp input_guard.cpp json_format.cpp listing.cpp output.cpp
            overview.cpp plan.cpp progress.cpp spelling.cpp text_format.cpp time_text.cpp
    USES furrow_analysis)
