# The headers without a source file throw nothing and need libc alone: the runtime uses them too.
furrow_layer(furrow_filter SOURCES compiler.cpp parser.cpp USES furrow_text)
