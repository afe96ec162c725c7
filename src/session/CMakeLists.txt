furrow_layer(furrow_session
    SOURCES
        clock.cpp
        codec.cpp
        contexts.cpp
        control.cpp
        current.cpp
        definition.cpp
        edits.cpp
        environment.cpp
        findings.cpp
        helpers.cpp
        latest.cpp
        leftovers.cpp
        log_level.cpp
        mailbox.cpp
        output_folder.cpp
        programs.cpp
        python.cpp
        recording.cpp
        run_directory.cpp
        service.cpp
        session_folder.cpp
        signal_witness.cpp
        snapshots.cpp
        store.cpp
        supervised_command.cpp
        supervisor.cpp
        triggers/captures.cpp
        triggers/matches.cpp
        triggers/notifications.cpp
        triggers/recording_trigger.cpp
        triggers/store.cpp
        triggers/watcher.cpp
        versions.cpp
    USES furrow_collector furrow_ctf furrow_filter)

set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
add_executable(signal-witness signal_witness_program.cpp)
furrow_needs_libc_alone(signal-witness)
set_target_properties(signal-witness PROPERTIES LINKER_LANGUAGE C
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/furrow)
install(TARGETS signal-witness RUNTIME DESTINATION lib/furrow)
