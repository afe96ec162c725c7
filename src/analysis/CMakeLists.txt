add_subdirectory(model)
add_subdirectory(trackers)
add_subdirectory(profiles)
add_subdirectory(timeline)
