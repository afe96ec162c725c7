# One event as a line of text, JSON or CSV.
furrow_layer(furrow_lines
    SOURCES csv_format.cpp json_format.cpp plan.cpp text_format.cpp time_text.cpp
    USES furrow_ctf)
