furrow_layer(furrow_control
    SOURCES
        clock.cpp
        control.cpp
        creation.cpp
        diagnostics.cpp
        leftovers.cpp
        mailbox.cpp
        programs.cpp
        search_paths.cpp
        service.cpp
        snapshots.cpp
        supervisor.cpp
    USES furrow_collector furrow_ctf_metadata)
