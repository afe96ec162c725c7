furrow_layer(furrow_ctf
    SOURCES catalog.cpp cursor.cpp decoder.cpp field.cpp file_scanner.cpp job_pool.cpp layout.cpp
            packet_reader.cpp parallel_reader.cpp routine_compiler.cpp screen.cpp selection.cpp
            stray_files.cpp stream_scanner.cpp summary.cpp time_span.cpp trace.cpp window.cpp
    USES furrow_ctf_metadata furrow_filter)
set_target_properties(furrow_ctf PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
