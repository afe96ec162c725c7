# The half of liblttng-ctl that runs in `furrow control`.
furrow_layer(furrow_control_server SOURCES server.cpp trigger_server.cpp USES furrow_xml)

add_library(furrow_lttng_ctl SHARED
    actions.cpp
    archives.cpp
    channels.cpp
    client.cpp
    conditions.cpp
    error_queries.cpp
    error_text.cpp
    event_rules.cpp
    events.cpp
    expressions.cpp
    health.cpp
    notifications.cpp
    saving.cpp
    sessions.cpp
    snapshots.cpp
    trackers.cpp
    triggers.cpp
    unsupported.cpp)
target_link_libraries(furrow_lttng_ctl PRIVATE furrow_relay furrow_step_aside furrow_trigger_model ${CMAKE_DL_LIBS})
# now: the child that shares the caller's memory must not enter the loader.
target_link_options(furrow_lttng_ctl PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,now)
set_target_properties(furrow_lttng_ctl PROPERTIES OUTPUT_NAME lttng-ctl SOVERSION 0
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/furrow/lttng/lib)
install(TARGETS furrow_lttng_ctl LIBRARY DESTINATION lib/furrow/lttng/lib)
install(FILES lttng-ctl.pc DESTINATION lib/furrow/lttng/lib/pkgconfig)
# It must not see the true declarations.
set_source_files_properties(unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
