furrow_layer(furrow_ctf_metadata
    SOURCES ctf2_parser.cpp dependencies.cpp metadata.cpp trace_builder.cpp tsdl_binder.cpp tsdl_lexer.cpp
            tsdl_parser.cpp tsdl_types.cpp
    USES furrow_ctf_model)
