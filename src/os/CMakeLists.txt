# The headers without a source file throw nothing and need libc alone: the runtime uses them too.
furrow_layer(furrow_os SOURCES directory.cpp error.cpp executable.cpp file.cpp host.cpp pending_path.cpp process.cpp process_status.cpp spool.cpp
             USES ${furrow_fmt} Threads::Threads)
