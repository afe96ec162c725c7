furrow_layer(furrow_profiles
    SOURCES event_profile.cpp flame_graph.cpp function_profile.cpp lock_profile.cpp memory_profile.cpp outside_heap.cpp
            profile.cpp range_profile.cpp report.cpp stack_groups.cpp
    USES furrow_trackers)
