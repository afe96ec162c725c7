furrow_layer(furrow_ctf
    SOURCES catalog.cpp cursor.cpp decoder.cpp field.cpp file_scanner.cpp input_guard.cpp job_pool.cpp layout.cpp
            notice_printer.cpp packet_reader.cpp parallel_reader.cpp prefilter.cpp routine_compiler.cpp
            selection.cpp stray_files.cpp stream_scanner.cpp summary.cpp time_span.cpp trace.cpp window.cpp
    USES furrow_ctf_metadata furrow_ctf_packed furrow_filter furrow_io)
set_target_properties(furrow_ctf PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
