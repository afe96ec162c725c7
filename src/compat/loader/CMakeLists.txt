# Sanitizers are not ready while the loader relocates.
add_library(furrow_step_aside INTERFACE)
if(NOT FURROW_SANITIZERS AND NOT FURROW_THREAD_SANITIZER)
    add_library(furrow_step_aside_object OBJECT step_aside.cpp)
    furrow_needs_libc_alone(furrow_step_aside_object)
    target_sources(furrow_step_aside INTERFACE $<TARGET_OBJECTS:furrow_step_aside_object>)
endif()
