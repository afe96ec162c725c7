# The headers without a source file throw nothing and need libc alone: the runtime uses them too.
