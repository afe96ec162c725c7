furrow_layer(furrow_collector
    SOURCES
        buffer_set.cpp
        buffer_sets.cpp
        catalog.cpp
        channel_collector.cpp
        chunks.cpp
        collector.cpp
        event_layout.cpp
        kept_records.cpp
        lane_drain.cpp
        registry_file.cpp
        session_files.cpp
        shared_mapping.cpp
        snapshot.cpp
        stream_writer.cpp
        time_map.cpp
        trace_folder.cpp
        trace_layout.cpp
        transcoder.cpp
        workers.cpp
    USES furrow_ctf_model furrow_relay furrow_shm)
target_compile_definitions(furrow_collector PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
