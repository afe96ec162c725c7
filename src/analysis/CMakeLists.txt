furrow_layer(furrow_analysis
    SOURCES address_space.cpp call_tracker.cpp dispatcher.cpp distribution.cpp event_profile.cpp fact_queue.cpp
            function_profile.cpp heap_tracker.cpp lock_profile.cpp lock_sites.cpp lock_tracker.cpp
            memory_profile.cpp processes.cpp range_profile.cpp range_tracker.cpp report.cpp vocabulary.cpp walk.cpp
    USES furrow_ctf furrow_symbols tsl::robin_map)
set_target_properties(furrow_analysis PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
