furrow_layer(furrow_xml
    SOURCES
        machine_interface.cpp
        reader.cpp
        saved_session.cpp
        session_files.cpp
        session_reader.cpp
        session_writer.cpp
        trigger_reader.cpp
        triggers.cpp
        vocabulary.cpp
        writer.cpp
    USES furrow_triggers pugixml::pugixml)
