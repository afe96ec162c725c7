add_subdirectory(unit)
add_subdirectory(fuzz)
add_subdirectory(system)
