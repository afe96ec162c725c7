# What a writer of traces needs.
furrow_layer(furrow_ctf_model
    SOURCES ctf2_writer.cpp field_class.cpp index.cpp trace_class.cpp tsdl_writer.cpp
    USES furrow_text nlohmann_json::nlohmann_json)
