furrow_layer(furrow_trackers
    SOURCES call_tracker.cpp coverage.cpp dispatcher.cpp batch_queue.cpp event_relay.cpp gate.cpp heap_tracker.cpp history_tracker.cpp lock_sites.cpp lock_tracker.cpp
            late_entries.cpp leak_checks.cpp mapping_tracker.cpp pass.cpp pass_runner.cpp range_tracker.cpp verdicts.cpp
    USES furrow_analysis_model)
