furrow_layer(furrow_profiles
    SOURCES causes.cpp cpu_profile.cpp event_profile.cpp flame_graph.cpp function_profile.cpp lock_profile.cpp memory_profile.cpp outside_heap.cpp
            leaks.cpp profile.cpp range_profile.cpp report.cpp stack_groups.cpp typical_causes.cpp weighted_stacks.cpp
    USES furrow_trackers)
