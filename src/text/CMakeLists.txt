furrow_layer(furrow_text SOURCES nearest.cpp printable.cpp quantity.cpp USES furrow_os)
