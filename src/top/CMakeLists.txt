furrow_layer(furrow_top SOURCES follower.cpp screen.cpp USES furrow_report_text)
