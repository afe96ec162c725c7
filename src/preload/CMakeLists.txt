set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

# furrow_preload(NAME SOVERSION FOLDER source...): libNAME.so, installed in lib/furrow/FOLDER.
function(furrow_preload name version folder)
    add_library(furrow_${name} SHARED ${ARGN})
    furrow_needs_libc_alone(furrow_${name})
    target_include_directories(furrow_${name} PRIVATE ..)
    target_link_libraries(furrow_${name} PRIVATE furrow ${CMAKE_DL_LIBS})
    # Other threads may still be in it when one of them closes it.
    target_link_options(furrow_${name} PRIVATE LINKER:-z,nodelete)
    set(runtime_folder lib)
    cmake_path(RELATIVE_PATH runtime_folder BASE_DIRECTORY lib/furrow/${folder})
    set_target_properties(furrow_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} LINKER_LANGUAGE C
                          INSTALL_RPATH "$ORIGIN;$ORIGIN/${runtime_folder}")
    install(TARGETS furrow_${name} LIBRARY DESTINATION lib/furrow/${folder})
endfunction()

furrow_preload(lttng-ust-cyg-profile 1 lttng/lib functions.cpp)
furrow_preload(lttng-ust-cyg-profile-fast 1 lttng/lib functions_fast.cpp)
furrow_preload(lttng-ust-fd 1 lttng/lib descriptors.cpp)
furrow_preload(lttng-ust-fork 1 lttng/lib fork.cpp)
furrow_preload(lttng-ust-pthread-wrapper 1 lttng/lib locks.cpp)

# In a folder of their own, so that `furrow env` does not hide an installed ROCm's.
furrow_preload(roctx64 4 roctx roctx.cpp)
target_link_options(furrow_roctx64 PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/roctx.map)
furrow_preload(rocprofiler-sdk-roctx 1 roctx roctx_sdk.cpp)
target_link_options(furrow_rocprofiler-sdk-roctx PRIVATE LINKER:--no-as-needed)
target_link_libraries(furrow_rocprofiler-sdk-roctx PRIVATE furrow_roctx64)
