furrow_layer(furrow_page
    SOURCES charts.cpp flame.cpp labels.cpp page.cpp recorder.cpp series.cpp shell.cpp slices.cpp sources.cpp
            summary.cpp table.cpp tables.cpp timeline.cpp
    USES furrow_export)
target_include_directories(furrow_page SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
if(FURROW_PAGE)
    set(page ${PROJECT_BINARY_DIR}/web/page.html)
    set_source_files_properties(shell.cpp PROPERTIES COMPILE_DEFINITIONS FURROW_PAGE_FILE="${page}" OBJECT_DEPENDS ${page})
    add_dependencies(furrow_page furrow_web)
endif()
