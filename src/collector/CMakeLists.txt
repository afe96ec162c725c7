furrow_layer(furrow_collector
    SOURCES
        buffer_set.cpp
        buffer_sets.cpp
        collector.cpp
        live_pace.cpp
        snapshot.cpp
    USES furrow_drain)
