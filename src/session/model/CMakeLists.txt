furrow_layer(furrow_session_model
    SOURCES
        channel_attributes.cpp
        codec.cpp
        contexts.cpp
        definition.cpp
        domains.cpp
        edits.cpp
        implied_rules.cpp
        log_level.cpp
        logging.cpp
        names.cpp
        settings.cpp
    USES furrow_ctf_model furrow_filter furrow_shm)
