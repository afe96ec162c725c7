furrow_layer(furrow_relay SOURCES address.cpp client.cpp connection.cpp local.cpp socket.cpp USES furrow_ctf_model furrow_text)
