cmake_minimum_required(VERSION 3.16)
project(field_statistics CXX)

find_package(Furrow REQUIRED)
add_executable(field_statistics field_statistics.cpp)
target_link_libraries(field_statistics PRIVATE Furrow::reader)
