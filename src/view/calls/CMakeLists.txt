furrow_layer(furrow_call_view SOURCES call_limits.cpp call_listing.cpp call_printer.cpp USES furrow_timeline)
