furrow_layer(furrow_report
    SOURCES events.cpp functions.cpp json.cpp locks.cpp memory.cpp printing.cpp ranges.cpp sheet.cpp
    USES furrow_page)
