# Furrow::furrow is the runtime, for instrumented programs. Furrow::reader reads traces.
include(${CMAKE_CURRENT_LIST_DIR}/FurrowTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/FurrowReaderTargets.cmake OPTIONAL)
