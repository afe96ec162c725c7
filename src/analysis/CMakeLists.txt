find_package(tsl-robin-map REQUIRED)

furrow_layer(furrow_analysis
    SOURCES address_space.cpp call_tracker.cpp distribution.cpp heap_tracker.cpp lock_tracker.cpp processes.cpp
            range_tracker.cpp vocabulary.cpp walk.cpp
    USES furrow_ctf furrow_symbols tsl::robin_map)
