furrow_layer(furrow_query
    SOURCES arrow.cpp database.cpp derived_table.cpp event_tables.cpp field_columns.cpp owner_tables.cpp row.cpp
            row_stream.cpp slice_tables.cpp stack_tables.cpp
    USES furrow_lines furrow_profiles)
