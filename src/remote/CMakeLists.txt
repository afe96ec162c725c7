furrow_layer(furrow_remote
    SOURCES borrowed_thread.cpp permission.cpp process.cpp safe_point.cpp stacks.cpp stopped_threads.cpp tracee.cpp
            transfers.cpp
    USES furrow_sampler furrow_symbols)
