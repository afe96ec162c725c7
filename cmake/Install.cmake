# The installed tree names nothing by an absolute path, so it works wherever it is put.

include(CMakePackageConfigHelpers)
set(lttng_names lib/furrow/lttng)

install(TARGETS furrow EXPORT FurrowTargets LIBRARY DESTINATION lib)
install(DIRECTORY include/furrow DESTINATION include)
install(DIRECTORY include/lttng DESTINATION ${lttng_names}/include)

install(EXPORT FurrowTargets NAMESPACE Furrow:: DESTINATION lib/cmake/Furrow)
write_basic_package_version_file(FurrowConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/FurrowConfig.cmake ${PROJECT_BINARY_DIR}/FurrowConfigVersion.cmake DESTINATION lib/cmake/Furrow)

configure_file(cmake/furrow.pc.in furrow.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/furrow.pc DESTINATION lib/pkgconfig)
install(FILES cmake/lttng-ust.pc DESTINATION ${lttng_names}/lib/pkgconfig)

# furrow_install_link(PATH TARGET): a relative symbolic link in the installed tree.
function(furrow_install_link path target)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links/${folder})
    file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/links/${path} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${path} DESTINATION ${folder})
endfunction()

# A build that knows only LTTng's folders and library names finds all that it needs in them.
furrow_install_link(${lttng_names}/include/furrow include/furrow)
foreach(name liblttng-ust.so liblttng-ust-common.so liblttng-ust-tracepoint.so libfurrow.so.1)
    furrow_install_link(${lttng_names}/lib/${name} lib/libfurrow.so.1)
endforeach()
if(FURROW_TOOLS)
    install(PROGRAMS python/lttng-gen-tp DESTINATION ${lttng_names}/bin)
    foreach(name lttng lttng-crash lttng-sessiond)
        furrow_install_link(${lttng_names}/bin/${name} bin/furrow)
    endforeach()
endif()
