furrow_layer(furrow_agent SOURCES connection.cpp port.cpp server.cpp USES furrow_control)
