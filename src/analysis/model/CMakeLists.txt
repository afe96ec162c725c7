furrow_layer(furrow_analysis_model
    SOURCES address_space.cpp call_tree.cpp distribution.cpp flat_fields.cpp grouping.cpp names.cpp origins.cpp processes.cpp selection.cpp stack_table.cpp table.cpp
            vocabulary.cpp
    USES furrow_ctf furrow_symbols tsl::robin_map)
