# libfurrow.a, which the linker takes for -static. It holds the objects of libfurrow.so, so nothing is compiled twice.
add_library(furrow_static STATIC $<TARGET_OBJECTS:furrow> $<TARGET_OBJECTS:furrow_shm>
            kernel_calls.cpp libc_calls.cpp no_loader.cpp watchers.cpp)
add_library(Furrow::static ALIAS furrow_static)
furrow_needs_libc_alone(furrow_static)
target_include_directories(furrow_static PRIVATE ${PROJECT_SOURCE_DIR}/src
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
set_target_properties(furrow_static PROPERTIES OUTPUT_NAME furrow EXPORT_NAME static)
add_dependencies(furrow_static furrow)

# The runtime's constructor must run before those of the program's events, which have the priority 101.
add_custom_command(TARGET furrow_static POST_BUILD
    COMMAND ${CMAKE_OBJCOPY} --rename-section=.init_array=.init_array.00099
            --redefine-syms=${CMAKE_CURRENT_SOURCE_DIR}/renamed-symbols.txt $<TARGET_FILE:furrow_static>
    VERBATIM)
set_source_files_properties(watchers.cpp PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/renamed-symbols.txt)
