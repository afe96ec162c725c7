furrow_layer(furrow_sinks
    SOURCES
        cache_limit.cpp
        checkpoint.cpp
        direct_writes.cpp
        folder_sink.cpp
        relay_sink.cpp
        relay_trace.cpp
        trace_folder.cpp
        trace_layout.cpp
        trace_sink.cpp
    USES furrow_relay furrow_session_model)
target_compile_definitions(furrow_sinks PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
