# The headers without a source file throw nothing and need libc alone: the runtime uses them too.
if(FURROW_TOOLS)
    furrow_layer(furrow_os SOURCES error.cpp file.cpp USES fmt::fmt Threads::Threads)
endif()
