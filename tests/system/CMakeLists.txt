# The system tests use an installation, as a user would. Each test_*.py is one CTest test.
set(prefix ${PROJECT_BINARY_DIR}/staging)
add_test(NAME system.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(system.install PROPERTIES FIXTURES_SETUP installed)

# conftest.py lists there the tests that it skips, and CTest prints them after its summary.
set(skipped ${PROJECT_BINARY_DIR}/skipped-tests.txt)
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
     "set(CTEST_CUSTOM_PRE_TEST \"truncate --size=0 ${skipped}\")\n"
     "set(CTEST_CUSTOM_POST_TEST \"cat ${skipped}\")\n")

set(FURROW_TEST_SECONDS 300 CACHE STRING "After which a file of system tests has failed")
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
if(NOT FURROW_PAGE)
    list(FILTER scripts EXCLUDE REGEX "/test_page[^/]*$")
endif()
foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "system." name ${name})
    add_test(NAME ${name} COMMAND ${PYTEST} -q -p no:cacheprovider ${script})
    set_tests_properties(${name} PROPERTIES
        FIXTURES_REQUIRED installed
        SKIP_RETURN_CODE 77
        TIMEOUT ${FURROW_TEST_SECONDS}
        ENVIRONMENT "FURROW_PREFIX=${prefix};FURROW_BUILD=${PROJECT_BINARY_DIR};FURROW_SANITIZERS=${FURROW_SANITIZERS};FURROW_THREAD_SANITIZER=$<BOOL:${FURROW_THREAD_SANITIZER}>;FURROW_SKIPPED_TESTS=${skipped};PYTHONDONTWRITEBYTECODE=1")
endforeach()
