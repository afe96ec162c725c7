furrow_layer(furrow_collector
    SOURCES
        buffer_set.cpp
        buffer_sets.cpp
        catalog.cpp
        channel_collector.cpp
        collector.cpp
        event_layout.cpp
        folder_sink.cpp
        kept_records.cpp
        lane_drain.cpp
        ledger.cpp
        live_pace.cpp
        registry_file.cpp
        relay_sink.cpp
        relay_trace.cpp
        session_files.cpp
        shared_mapping.cpp
        snapshot.cpp
        stream_writer.cpp
        time_map.cpp
        trace_folder.cpp
        trace_layout.cpp
        trace_sink.cpp
        transcoder.cpp
        workers.cpp
    USES furrow_ctf_model furrow_relay furrow_shm tsl::robin_map)
target_compile_definitions(furrow_collector PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
