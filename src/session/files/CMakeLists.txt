furrow_layer(furrow_session_files
    SOURCES
        current.cpp
        latest.cpp
        output_folder.cpp
        run_directory.cpp
        session_folder.cpp
        shared_files.cpp
        shared_mapping.cpp
        store.cpp
        version_conflicts.cpp
        versions.cpp
    USES furrow_session_model)
target_compile_definitions(furrow_session_files PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
