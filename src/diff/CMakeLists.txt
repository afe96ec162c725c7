furrow_layer(furrow_diff SOURCES changes.cpp comparing.cpp figures.cpp page.cpp wording.cpp USES furrow_report_text)
