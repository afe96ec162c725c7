# The Debian packages, one for each component of the installation. `make package` builds them.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Furrow project" CACHE STRING "The packages' Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Policy.cmake)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(same_runtime "libfurrow1 (= ${PROJECT_VERSION})")

# furrow_package(COMPONENT NAME SECTION DESCRIPTION [LINE_OF_SHLIBS])
#
# Only public libraries are declared, so that no other package comes to depend on Furrow for LTTng's names.
macro(furrow_package component name section description)
    set(CPACK_DEBIAN_${component}_PACKAGE_NAME ${name})
    set(CPACK_DEBIAN_${component}_PACKAGE_SECTION ${section})
    set(CPACK_DEBIAN_${component}_DESCRIPTION "user-space tracer: ${description}")
    if(${ARGC} GREATER 4)
        set(shlibs ${CMAKE_CURRENT_BINARY_DIR}/${name}/shlibs)
        file(WRITE ${shlibs} "${ARGV4} ${name} (>= ${PROJECT_VERSION})\n")
        set(CPACK_DEBIAN_${component}_PACKAGE_CONTROL_EXTRA ${shlibs})
    endif()
endmacro()

furrow_package(RUNTIME libfurrow1 libs "runtime library\nAll that a program with tracepoints needs to run."
               "libfurrow 1")

furrow_package(DEVELOPMENT libfurrow-dev libdevel
               "development files\nThe headers, and the files for CMake and pkg-config.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "${same_runtime}, libc6-dev")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS "furrow, python3")

furrow_package(TOOLS furrow devel
               "tools\nThe furrow command, the helper and reader libraries, and LTTng's stand-ins."
               "libfurrow-reader 1")
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "${same_runtime}")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "libfurrow-dev, python3")

include(CPack)
