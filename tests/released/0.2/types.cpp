// Gives abidw the types that programs have compiled into them: those of libfurrow.so's symbols, those that
// inlined probes share with it, and the reader's.
#include <furrow/context.h>
#include <furrow/detail/prefilter.h>
#include <furrow/detail/shortcut.h>
#include <furrow/trace.h>
#include <lttng/detail/messages.h>
#include <furrow/reader.hpp>

#define KEEP(name) __typeof__(name)* type_of_##name

KEEP(furrow_close_scope);
KEEP(furrow_copy_elements);
KEEP(furrow_free_copies);
KEEP(furrow_now);
KEEP(furrow_open_scope);
KEEP(furrow_register_context);
KEEP(furrow_register_event);
KEEP(furrow_register_events);
KEEP(furrow_register_tracef);
KEEP(furrow_register_tracelog);
KEEP(furrow_register_tracepoints);
KEEP(furrow_retain);
KEEP(furrow_tracef);
KEEP(furrow_tracef_event);
KEEP(furrow_tracelog);
KEEP(furrow_tracelog_events);
KEEP(furrow_unregister);
KEEP(furrow_unregister_context);
KEEP(furrow_vtracef);
KEEP(furrow_vtracelog);
KEEP(furrow_write);
KEEP(furrow_write_values);

KEEP(furrow_contexts);
KEEP(furrow_copy_space);
KEEP(furrow_field_flag);
KEEP(furrow_prefiltered_route);
KEEP(furrow_route);
KEEP(furrow_shape);
KEEP(furrow_state);

// The reader's classes would bring in half of the standard library, so these arrays stand for them.
using namespace furrow::reader;

#define KEEP_SIZE(type) char size_of_##type[sizeof(type)]
#define KEEP_PLACE(type, member) \
    char place_of_##type##_##member[offsetof(type, member) + 1][sizeof(type::member)]

KEEP_SIZE(Error);
KEEP_SIZE(Event);
KEEP_SIZE(Field);
KEEP_SIZE(Notice);
KEEP_SIZE(Options);
KEEP_SIZE(Reader);
KEEP_PLACE(Notice, kind);
KEEP_PLACE(Notice, file);
KEEP_PLACE(Notice, message);
KEEP_PLACE(Notice, count);
KEEP_PLACE(Options, patterns);
KEEP_PLACE(Options, exclusions);
KEEP_PLACE(Options, filter);
KEEP_PLACE(Options, begin);
KEEP_PLACE(Options, end);
KEEP_PLACE(Options, follow);
KEEP_PLACE(Options, on_notice);
static_assert(int(Field::Kind::unsigned_integer) == 1 && int(Field::Kind::real) == 4 &&
              int(Field::Kind::array) == 8);
static_assert(int(Notice::Kind::warning) == 1 && int(Notice::Kind::lost_packets) == 3);
