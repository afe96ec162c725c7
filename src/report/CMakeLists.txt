furrow_layer(furrow_report
    SOURCES events.cpp functions.cpp locks.cpp memory.cpp page.cpp printing.cpp ranges.cpp
    USES furrow_analysis furrow_export furrow_page)
