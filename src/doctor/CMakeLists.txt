furrow_layer(furrow_doctor SOURCES latest.cpp libraries.cpp machine.cpp processes.cpp sessions.cpp triggers.cpp
             USES furrow_control)
target_compile_definitions(furrow_doctor PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
