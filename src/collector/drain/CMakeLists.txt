furrow_layer(furrow_drain
    SOURCES
        catalog.cpp
        channel_collector.cpp
        event_layout.cpp
        retained_records.cpp
        lane_drain.cpp
        lane_memory.cpp
        lane_reclaimer.cpp
        registry_file.cpp
        rings_file.cpp
        stream_writer.cpp
        time_map.cpp
        transcoder.cpp
        workers.cpp
        workspace.cpp
    USES furrow_session_files furrow_sinks tsl::robin_map)
