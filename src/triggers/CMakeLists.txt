furrow_layer(furrow_triggers
    SOURCES
        actions.cpp
        captures.cpp
        counting.cpp
        matches.cpp
        notifications.cpp
        session_watcher.cpp
        store.cpp
        subscribers.cpp
        watcher.cpp
    USES furrow_control furrow_ctf furrow_trigger_model)
