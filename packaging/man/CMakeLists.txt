find_program(FURROW_SCDOC scdoc)
if(NOT FURROW_SCDOC OR CMAKE_CROSSCOMPILING)
    message(WARNING "There will be no manual pages: they need scdoc, and a `furrow` that runs on this machine")
    return()
endif()

# The pages of the commands come from their --help.
add_custom_command(OUTPUT man1/furrow.1 man3/furrow-trace.3
    COMMAND ${CMAKE_COMMAND} -E rm -rf man1 man3
    COMMAND ${CMAKE_COMMAND} -E make_directory man1 man3
    COMMAND ${FURROW_SCDOC} < ${CMAKE_CURRENT_SOURCE_DIR}/furrow-trace.3.scd > man3/furrow-trace.3
    COMMAND ${FURROW_SCDOC} < ${CMAKE_CURRENT_SOURCE_DIR}/furrow.1.scd > man1/furrow.1
    COMMAND furrow_cli manual ${CMAKE_CURRENT_BINARY_DIR}/man1 >> man1/furrow.1
    DEPENDS furrow_cli furrow.1.scd furrow-trace.3.scd
    COMMENT "Making the manual pages")
add_custom_target(furrow_manual ALL DEPENDS man1/furrow.1)

install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 DESTINATION share/man)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man3 DESTINATION share/man COMPONENT development)
foreach(macro FURROW_EVENT FURROW_SCOPE FURROW_TIMED_SCOPE FURROW_COUNTER)
    furrow_install_link(share/man/man3/${macro}.3 share/man/man3/furrow-trace.3 development)
endforeach()
