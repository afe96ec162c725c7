set(modules lib/python3/dist-packages)

find_package(PkgConfig REQUIRED)
pkg_check_modules(python IMPORTED_TARGET python3>=3.10)
if(NOT python_FOUND)
    message(FATAL_ERROR "The Python modules need Python's headers (python3-dev); -DFURROW_PYTHON=OFF leaves them out")
endif()
add_library(furrow_python MODULE native/events.cpp native/module.cpp native/records.cpp)
furrow_needs_libc_alone(furrow_python)
# One build serves every Python from 3.10 on.
target_compile_definitions(furrow_python PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(furrow_python PRIVATE furrow PkgConfig::python)
set_target_properties(furrow_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LINKER_LANGUAGE C
                      INSTALL_RPATH "$ORIGIN/../../..")

add_library(furrow_python_tables MODULE tables/module.cpp)
target_compile_definitions(furrow_python_tables PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(furrow_python_tables PRIVATE furrow_query furrow_view PkgConfig::python)
target_link_options(furrow_python_tables PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(furrow_python_tables PROPERTIES PREFIX "" OUTPUT_NAME _tables SUFFIX .abi3.so
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

if(FURROW_WHEEL)
    # What build_backend.py packs. The package then has a copy of the runtime beside it.
    set_target_properties(furrow_python PROPERTIES INSTALL_RPATH "$ORIGIN")
    install(TARGETS furrow_python furrow_python_tables DESTINATION furrow COMPONENT wheel)
    install(FILES $<TARGET_FILE:furrow> DESTINATION furrow RENAME $<TARGET_SONAME_FILE_NAME:furrow> COMPONENT wheel)
    install(DIRECTORY furrow DESTINATION . COMPONENT wheel PATTERN __pycache__ EXCLUDE)
endif()

install(TARGETS furrow_python furrow_python_tables DESTINATION ${modules}/furrow)
install(DIRECTORY furrow DESTINATION ${modules} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY lttngust DESTINATION lib/furrow/lttng/${modules} PATTERN __pycache__ EXCLUDE)
