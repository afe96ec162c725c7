furrow-trace(3) "Furrow"

# NAME

FURROW_EVENT, FURROW_SCOPE, FURROW_TIMED_SCOPE, FURROW_COUNTER - tracepoints for C and C++ programs

# SYNOPSIS

\#include <furrow/trace.h>

*FURROW_EVENT*(_name_, _field_...);++
*FURROW_SCOPE*(_name_, _field_...);++
*FURROW_TIMED_SCOPE*(_name_, _field_...);++
*FURROW_COUNTER*(_name_, _value_);

For C11 and C++17. Link with *-lfurrow*.

# DESCRIPTION

*FURROW_EVENT* records an event. _name_ is a string literal such as "shop:order", and up to 32 fields
follow. A field is an expression, which names itself, or (_name_, _expression_). Its type is deduced:
integers, bool, enumerations, reals, pointers, C strings and, in C++, std::string, std::string_view and
contiguous ranges of numbers.

*FURROW_SCOPE* records _name_\_begin now and _name_\_end when the block is left; *furrow-report*(1) times
them. *FURROW_TIMED_SCOPE* also gives the end a field, duration_ns, for filters and triggers.
*FURROW_COUNTER* records one field, called value.

Each has a form that ends in *\_AT* and takes a level first, such as *FURROW_LEVEL_WARNING*.
*-DFURROW_DISABLE* compiles them all out.

While no session wants it, a tracepoint is a load and a branch, and evaluates no argument. Otherwise it
evaluates each field once, takes no lock, allocates nothing, keeps errno, and is async-signal-safe.

# EXAMPLES

```
FURROW_SCOPE("shop:checkout", id);
FURROW_EVENT("shop:order", id, customer, (total, price * count));
FURROW_EVENT_AT(FURROW_LEVEL_WARNING, "disk:low", left);
```

# SEE ALSO

*furrow*(1), *furrow-record*(1), and _share/doc/furrow/docs/instrumenting.md_ for types and contexts of
your own and for LTTng's macros.
