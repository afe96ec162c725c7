furrow_layer(furrow_timeline
    SOURCES field_text.cpp lock_holders.cpp nesting.cpp notable_blocks.cpp overview.cpp ros_callbacks.cpp series.cpp
            slice_store.cpp slowest_ranges.cpp timeline.cpp
    USES furrow_trackers)
