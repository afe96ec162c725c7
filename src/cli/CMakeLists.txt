add_executable(furrow_cli
    commands.cpp
    completion.cpp
    diff.cpp
    doctor.cpp
    env.cpp
    export.cpp
    help.cpp
    hook_options.cpp
    info.cpp
    main.cpp
    manual.cpp
    messages.cpp
    completers.cpp
    options.cpp
    pack.cpp
    probes.cpp
    query.cpp
    record.cpp
    report.cpp
    rule_options.cpp
    selection_options.cpp
    sessions/add_context.cpp
    sessions/channels.cpp
    sessions/common.cpp
    sessions/create.cpp
    sessions/daemons.cpp
    sessions/events.cpp
    sessions/list.cpp
    sessions/listing_json.cpp
    sessions/listing_text.cpp
    sessions/listing_xml.cpp
    sessions/map_channels.cpp
    sessions/map_export.cpp
    sessions/map_tables.cpp
    sessions/reclaim.cpp
    sessions/regenerate.cpp
    sessions/rotation.cpp
    sessions/save_load.cpp
    sessions/snapshot.cpp
    sessions/start_stop.cpp
    sessions/top.cpp
    sessions/track.cpp
    sessions/viewing.cpp
    triggers/add.cpp
    triggers/list.cpp
    triggers/notifications.cpp
    version.cpp
    view.cpp
)
set_target_properties(furrow_cli PROPERTIES OUTPUT_NAME furrow)
target_compile_definitions(furrow_cli PRIVATE FURROW_VERSION="${PROJECT_VERSION}")
target_link_libraries(furrow_cli PRIVATE CLI11::CLI11 furrow_record furrow_xml furrow_control_server furrow_doctor)
target_link_libraries(furrow_cli PRIVATE furrow_diff furrow_export furrow_pack furrow_report furrow_sql furrow_top furrow_call_view furrow_view)
install(TARGETS furrow_cli DESTINATION bin)
