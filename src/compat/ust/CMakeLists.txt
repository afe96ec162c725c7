set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

function(furrow_stand_in target name soname)
    furrow_guest_library(${target} ${name} ${soname} lttng/lib ${ARGN})
    # The links without a version are for building, and lead to libfurrow.so.
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${soname})
    install(TARGETS ${target} LIBRARY DESTINATION lib/furrow/lttng/lib NAMELINK_SKIP)
endfunction()

function(furrow_companion name soname)
    furrow_stand_in(furrow_${name}${soname} lttng-ust-${name} ${soname} companion.cpp)
    target_link_options(furrow_${name}${soname} PRIVATE LINKER:--no-as-needed)
    target_link_libraries(furrow_${name}${soname} PRIVATE furrow_soname${soname})
endfunction()

foreach(soname 0 1)
    furrow_stand_in(furrow_soname${soname} lttng-ust ${soname} context_providers.cpp draft.cpp provider.cpp
                    soname${soname}_providers.cpp soname${soname}_rest.cpp)
    furrow_companion(tracepoint ${soname})
endforeach()
furrow_companion(common 1)
target_link_libraries(furrow_common1 PRIVATE furrow_step_aside)
target_compile_definitions(furrow_soname0 PRIVATE FURROW_THREAD_SYMBOL="furrow_soname0_thread")
target_compile_definitions(furrow_soname1 PRIVATE FURROW_THREAD_SYMBOL="lttng_ust_urcu_reader")

add_executable(describe-clock describe_clock.cpp)
furrow_needs_libc_alone(describe-clock)
target_include_directories(describe-clock PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(describe-clock PRIVATE furrow ${CMAKE_DL_LIBS})
set_target_properties(describe-clock PROPERTIES LINKER_LANGUAGE C INSTALL_RPATH "$ORIGIN/.."
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/furrow)
install(TARGETS describe-clock RUNTIME DESTINATION lib/furrow)
