add_subdirectory(calls)
add_subdirectory(lines)

furrow_layer(furrow_view
    SOURCES debug_fields.cpp info.cpp listing.cpp typed_selection.cpp typed_time.cpp
    USES furrow_analysis_model furrow_lines)
