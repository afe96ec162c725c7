set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

function(furrow_preload name version folder)
    furrow_guest_library(furrow_${name} ${name} ${version} ${folder} ${ARGN})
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
