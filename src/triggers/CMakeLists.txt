furrow_layer(furrow_triggers
    SOURCES
        captures.cpp
        matches.cpp
        notifications.cpp
        store.cpp
        trigger.cpp
        watcher.cpp
    USES furrow_control furrow_ctf)
