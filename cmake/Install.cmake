# The installed tree names nothing by an absolute path, so it works wherever it is put.

include(CMakePackageConfigHelpers)
set(lttng_names lib/furrow/lttng)

install(TARGETS furrow EXPORT FurrowTargets LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT development)
if(TARGET furrow_static)
    install(TARGETS furrow_static EXPORT FurrowTargets ARCHIVE DESTINATION lib COMPONENT development)
endif()
install(DIRECTORY include/furrow DESTINATION include COMPONENT development)
install(DIRECTORY include/lttng DESTINATION ${lttng_names}/include COMPONENT development)

install(EXPORT FurrowTargets NAMESPACE Furrow:: DESTINATION lib/cmake/Furrow COMPONENT development)
write_basic_package_version_file(FurrowConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/FurrowConfig.cmake ${PROJECT_BINARY_DIR}/FurrowConfigVersion.cmake
        DESTINATION lib/cmake/Furrow COMPONENT development)

configure_file(cmake/furrow.pc.in furrow.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/furrow.pc DESTINATION lib/pkgconfig COMPONENT development)
install(FILES cmake/lttng-ust.pc DESTINATION ${lttng_names}/lib/pkgconfig COMPONENT development)

# furrow_install_link(PATH TARGET COMPONENT): a relative symbolic link in the installed tree.
function(furrow_install_link path target component)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links/${folder})
    file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/links/${path} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${path} DESTINATION ${folder} COMPONENT ${component})
endfunction()

# A build or a program that is given only the folders of LTTng's names finds all that it needs in them.
furrow_install_link(${lttng_names}/lib/libfurrow.so.1 lib/libfurrow.so.1 runtime)
furrow_install_link(${lttng_names}/include/furrow include/furrow development)
foreach(name liblttng-ust liblttng-ust-common liblttng-ust-tracepoint)
    furrow_install_link(${lttng_names}/lib/${name}.so lib/libfurrow.so.1 development)
    if(TARGET furrow_static)
        furrow_install_link(${lttng_names}/lib/${name}.a lib/libfurrow.a development)
    endif()
endforeach()
if(FURROW_TOOLS)
    install(PROGRAMS python/lttng-gen-tp DESTINATION ${lttng_names}/bin COMPONENT development)
    foreach(name lttng lttng-crash lttng-sessiond)
        furrow_install_link(${lttng_names}/bin/${name} bin/furrow tools)
    endforeach()
endif()
if(TARGET furrow_python)
    furrow_install_link(${lttng_names}/lib/python3/dist-packages/furrow lib/python3/dist-packages/furrow tools)
endif()
