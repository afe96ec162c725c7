/* A library for plain.c, whose constructor already calls a function. */
static volatile int sink;

__attribute__((noinline)) int plug_work(int number) { return sink += number; }

__attribute__((constructor)) static void start(void) { sink += plug_work(100); }
