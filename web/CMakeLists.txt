# Makes page.html, which src/report/html builds into `furrow`. It works on a copy of this folder, so that the
# sources stay free of node_modules.

find_program(FURROW_NODE NAMES node nodejs)
find_program(FURROW_NPM npm)
if(NOT FURROW_NODE OR NOT FURROW_NPM)
    message(FATAL_ERROR "The page of `furrow report --html` needs Node.js 18 and npm. "
                        "Install them, or leave the page out with -DFURROW_PAGE=OFF.")
endif()

set(package_files .npmrc package.json package-lock.json)
list(TRANSFORM package_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT packages.stamp
    COMMAND ${CMAKE_COMMAND} -E copy ${package_files} .
    COMMAND ${FURROW_NPM} ci --omit=dev --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch packages.stamp
    DEPENDS ${package_files}
    COMMENT "Fetching the page's libraries with npm (-DFURROW_PAGE=OFF builds without them)"
    VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT page.html
    COMMAND ${CMAKE_COMMAND} -E rm -rf src
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/src src
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js ${CMAKE_CURRENT_SOURCE_DIR}/tsconfig.json .
    COMMAND ${FURROW_NODE} bundle.js page.html
    DEPENDS packages.stamp bundle.js tsconfig.json ${sources}
    COMMENT "Bundling the page"
    VERBATIM)
add_custom_target(furrow_web DEPENDS page.html)
