# What a writer of traces needs.
furrow_layer(furrow_ctf_model
    SOURCES ctf2_writer.cpp field_class.cpp index.cpp trace_class.cpp tsdl_writer.cpp
    USES furrow_text nlohmann_json::nlohmann_json)

furrow_layer(furrow_ctf_metadata
    SOURCES ctf2_parser.cpp dependencies.cpp metadata.cpp trace_builder.cpp tsdl_binder.cpp tsdl_lexer.cpp
            tsdl_parser.cpp tsdl_types.cpp
    USES furrow_ctf_model)

# The reader.
furrow_layer(furrow_ctf
    SOURCES catalog.cpp cursor.cpp decoder.cpp field.cpp file_scanner.cpp job_pool.cpp layout.cpp
            packet_reader.cpp parallel_reader.cpp routine_compiler.cpp screen.cpp selection.cpp
            stray_files.cpp stream_scanner.cpp summary.cpp time_span.cpp trace.cpp window.cpp
    USES furrow_ctf_metadata furrow_filter)
