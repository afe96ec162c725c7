furrow_layer(furrow_pack SOURCES archive_writer.cpp file_splitter.cpp packing.cpp symbol_survey.cpp tidying.cpp
             unpacking.cpp USES furrow_control furrow_trackers)
