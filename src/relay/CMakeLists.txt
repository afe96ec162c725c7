furrow_layer(furrow_relay SOURCES address.cpp USES furrow_text)
