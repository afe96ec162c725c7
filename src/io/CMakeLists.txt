furrow_layer(furrow_io
    SOURCES digits.cpp formatting.cpp json_writer.cpp output.cpp progress.cpp scratch_queues.cpp
    USES furrow_text)
