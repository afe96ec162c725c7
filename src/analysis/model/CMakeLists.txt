furrow_layer(furrow_analysis_model
    SOURCES address_space.cpp distribution.cpp names.cpp processes.cpp vocabulary.cpp
    USES furrow_ctf furrow_symbols tsl::robin_map)
