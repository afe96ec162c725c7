find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# furrow_unit_test(NAME SOURCES file... USES target...)
function(furrow_unit_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
    add_executable(${name}_test ${test_SOURCES})
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    # Tests gain nothing from optimization, and take twice as long to compile with it.
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE ${test_USES} GTest::gtest_main rapidcheck)
    add_test(NAME unit.${name} COMMAND ${name}_test)
    set_tests_properties(unit.${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

furrow_unit_test(text SOURCES text_test.cpp USES furrow_text)
furrow_unit_test(filter SOURCES filter_test.cpp USES furrow_filter)
furrow_unit_test(reader SOURCES random_trace.cpp round_trip_test.cpp screen_test.cpp spelling_test.cpp USES furrow_export)
furrow_unit_test(reader_library SOURCES reader_library_test.cpp USES furrow_reader furrow_os)
