# Furrow::furrow is the runtime, for instrumented programs, and Furrow::static the same for those linked with -static.
# Furrow::reader reads traces.
include(${CMAKE_CURRENT_LIST_DIR}/FurrowTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/FurrowReaderTargets.cmake OPTIONAL)
