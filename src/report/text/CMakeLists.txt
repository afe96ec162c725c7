furrow_layer(furrow_report_text
    SOURCES call_tree.cpp causes.cpp columns.cpp cpu.cpp events.cpp functions.cpp locks.cpp memory.cpp printer.cpp ranges.cpp text.cpp
    USES furrow_lines furrow_profiles)
