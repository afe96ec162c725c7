if(FURROW_CALLS)
    furrow_layer(furrow_injection
        SOURCES
            areas.cpp
            attachment.cpp
            call_watcher.cpp
            changes.cpp
            guest_calls.cpp
            hook_server.cpp
            listing.cpp
            running_calls.cpp
        USES furrow_patching furrow_remote)
else()
    furrow_layer(furrow_injection SOURCES unsupported.cpp USES furrow_patching)
endif()
