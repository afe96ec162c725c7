# Used inside traced programs: needs libc alone, and throws nothing.
furrow_layer(furrow_shm SOURCES buffer_files.cpp doorbell.cpp lane_map.cpp lane_reader.cpp operands.cpp registry.cpp
                                ring_writer.cpp)
furrow_needs_libc_alone(furrow_shm)
