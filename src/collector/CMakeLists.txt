furrow_layer(furrow_collector
    SOURCES
        buffer_set.cpp
        catalog.cpp
        channel_collector.cpp
        collector.cpp
        event_layout.cpp
        lane_drain.cpp
        session_files.cpp
        shared_mapping.cpp
        stream_writer.cpp
        time_map.cpp
        trace_folder.cpp
        trace_layout.cpp
        transcoder.cpp
    USES furrow_ctf_model furrow_shm)
target_compile_definitions(furrow_collector PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
