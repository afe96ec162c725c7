find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)

furrow_layer(furrow_report_html
    SOURCES charts.cpp commands.cpp flame.cpp instances.cpp labels.cpp page.cpp particulars.cpp profile.cpp shell.cpp sources.cpp
            summary.cpp table.cpp tables.cpp threads.cpp timeline.cpp
    USES furrow_lines furrow_profiles furrow_timeline)
target_include_directories(furrow_report_html SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
if(FURROW_PAGE)
    set(page ${PROJECT_BINARY_DIR}/web/page.html)
    set_source_files_properties(shell.cpp PROPERTIES COMPILE_DEFINITIONS FURROW_PAGE_FILE="${page}" OBJECT_DEPENDS ${page})
    add_dependencies(furrow_report_html furrow_web)
endif()
