furrow_layer(furrow_control
    SOURCES
        agents.cpp
        buffer_usage.cpp
        clock.cpp
        control.cpp
        creation.cpp
        diagnostics.cpp
        leftovers.cpp
        mailbox.cpp
        maps.cpp
        programs.cpp
        rotations.cpp
        search_paths.cpp
        service.cpp
        snapshots.cpp
        supervisor.cpp
    USES furrow_sampler furrow_ctf_metadata)
