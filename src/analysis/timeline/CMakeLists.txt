furrow_layer(furrow_timeline
    SOURCES nesting.cpp overview.cpp series.cpp slice_store.cpp timeline.cpp
    USES furrow_trackers)
