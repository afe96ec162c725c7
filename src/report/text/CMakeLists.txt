furrow_layer(furrow_report_text
    SOURCES events.cpp functions.cpp locks.cpp memory.cpp printer.cpp ranges.cpp
    USES furrow_lines furrow_profiles)
