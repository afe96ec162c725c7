furrow(1) "Furrow"

# NAME

furrow - trace user-space programs

# SYNOPSIS

*furrow* [_OPTION_]... _COMMAND_ [_ARGUMENT_]...

# DESCRIPTION

Furrow records the tracepoints of C, C++ and Python programs, and the allocations, locks and calls of
programs that have none. It writes CTF traces, counts each event that it loses, and reports on what it
has recorded. *furrow-trace*(3) shows how to add tracepoints.

*furrow record* records one program. A session records those that are already running; its commands take
the arguments of *lttng*(1), and need no daemon. When a trace is empty, ask *furrow doctor*.

The whole manual is in _share/doc/furrow_ of the installation, which for the packages is _/usr_.

# OPTIONS

*-q*, *--quiet*
	Print no messages, not even errors.

*-g*, *--group* _GROUP_
	Its members control the session that root creates. Default: tracing.

*-m*, *--mi* xml
	Print LTTng's machine interface in place of text.

*--relayd-path* _PATH_
	The lttng-relayd that *create --live* starts if it has no URL.

*--list-commands*
	List the commands' names.

*-n*, *--no-sessiond*; *--sessiond-path* _PATH_; *-v*, *--verbose*
	As Furrow starts no daemon and prints all its messages, these have nothing to change.

*-V*, *--version*; *-h*, *--help*
	Print the version; the list of commands.

# EXAMPLES

Find out why requests are slow:

```
furrow record --profile -- ./program
furrow report
```

Find a leak:

```
furrow record --memory -- ./program
furrow report
```

Record a running server for a second:

```
furrow create && furrow enable-event 'shop:*' && furrow start
sleep 1 && furrow destroy
furrow view
```

# EXIT STATUS

0 for success; 1 if the work failed or a trace is damaged; 2 for a wrong call; 3 if *furrow diff* finds a
figure above its limit; 4 if a change to a session
had been made already. *furrow record* exits with its program's status.

# ENVIRONMENT

*FURROW_RUNDIR*
	The folder for sessions and buffers. Commands and programs need the same one.

*FURROW_HOME*, *LTTNG_HOME*
	In place of *HOME*. Each value has a run directory of its own.

*FURROW_ATTACH*=0
	The library starts no thread, so the program joins only the sessions that run when it starts.

*FURROW_RSEQ*=1 or 0
	Whether the library registers threads for restartable sequences where glibc has not.

*FURROW_RETAIN*=_PATTERN_,...
	The program holds these events, and each later session begins with them.

*FURROW_DEBUG*
	The library says on standard error why it ignores a session.

_docs/recording.md_ has the others.

# FILES

_/dev/shm/furrow-UID_
	The run directory.

_~/furrow-traces_
	Traces, unless *--output* is given. _~/.furrow/latest_ leads to the latest.

_~/.lttng/sessions_, _/etc/lttng/sessions_
	Saved sessions. *furrow.service* loads those in _/etc/furrow/sessions_.
