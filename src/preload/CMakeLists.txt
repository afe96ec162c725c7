# furrow_preload(NAME SOURCES file...): a helper that is preloaded as liblttng-ust-NAME.so.
function(furrow_preload name)
    cmake_parse_arguments(PARSE_ARGV 1 helper "" "" SOURCES)
    set(target furrow_preload_${name})
    add_library(${target} SHARED ${helper_SOURCES})
    furrow_needs_libc_alone(${target})
    target_link_libraries(${target} PRIVATE furrow ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME lttng-ust-${name} SOVERSION 1 LINKER_LANGUAGE C
                          INSTALL_RPATH $ORIGIN)
    install(TARGETS ${target} LIBRARY DESTINATION lib/furrow/lttng/lib)
endfunction()

set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
furrow_preload(fork SOURCES fork.cpp)
