set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

# Each stands in for all of LTTng-UST's libraries of that soname: the others are links to it.
foreach(soname 0 1)
    set(target furrow_soname${soname})
    furrow_guest_library(${target} lttng-ust ${soname} lttng/lib
                         draft.cpp provider.cpp soname${soname}_providers.cpp soname${soname}_rest.cpp)
    # The link liblttng-ust.so is for building, and leads to libfurrow.so.
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${soname})
    install(TARGETS ${target} LIBRARY DESTINATION lib/furrow/lttng/lib NAMELINK_SKIP)
endforeach()
target_compile_definitions(furrow_soname0 PRIVATE FURROW_THREAD_SYMBOL="furrow_soname0_thread")
target_compile_definitions(furrow_soname1 PRIVATE FURROW_THREAD_SYMBOL="lttng_ust_urcu_reader")
