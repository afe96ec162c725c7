find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program and one unit, as most of a test's time in the compiler and in clang-tidy goes to its headers.
add_executable(unit_tests
    analysis_test.cpp
    call_tree_test.cpp
    collector_test.cpp
    filter_test.cpp
    formatting_test.cpp
    inline_prefilter_test.cpp
    jit_map_test.cpp
    json_writer_test.cpp
    lanes_test.cpp
    page_test.cpp
    prefilter_test.cpp
    random_trace.cpp
    reader_library_test.cpp
    round_trip_test.cpp
    rule_index_test.cpp
    seccomp_test.cpp
    session_model_test.cpp
    stored_keys_test.cpp
    table_test.cpp
    text_test.cpp
    time_map_test.cpp
    timeline_test.cpp
    trackers_test.cpp
    ${PROJECT_SOURCE_DIR}/src/runtime/inline_prefilter.cpp
    ${PROJECT_SOURCE_DIR}/src/runtime/seccomp.cpp)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                            UNITY_BUILD_BATCH_SIZE 0)
# Tests gain nothing from optimization, and take twice as long to compile with it.
target_compile_options(unit_tests PRIVATE -O0)
target_include_directories(unit_tests PRIVATE ..)
target_link_libraries(unit_tests PRIVATE furrow_pack furrow_report furrow_sql furrow_view furrow_reader furrow_sampler
                                         furrow_triggers GTest::gtest_main rapidcheck)
gtest_discover_tests(unit_tests TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
