furrow_layer(furrow_session
    SOURCES
        definition.cpp
        environment.cpp
        findings.cpp
        latest.cpp
        log_level.cpp
        output_folder.cpp
        recording.cpp
        run_directory.cpp
        session_folder.cpp
        supervised_command.cpp
    USES furrow_collector)
