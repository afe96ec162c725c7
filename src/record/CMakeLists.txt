furrow_layer(furrow_record
    SOURCES
        command_recording.cpp
        helpers.cpp
        process_recording.cpp
        recorder.cpp
        recording_trigger.cpp
        signal_witness.cpp
        supervised_command.cpp
    USES furrow_agent furrow_injection furrow_triggers)

set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
add_executable(signal-witness signal_witness_program.cpp)
furrow_needs_libc_alone(signal-witness)
set_target_properties(signal-witness PROPERTIES LINKER_LANGUAGE C
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/furrow)
install(TARGETS signal-witness RUNTIME DESTINATION lib/furrow)
