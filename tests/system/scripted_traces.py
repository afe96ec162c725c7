"""Writes a trace of any events, for the tests of the analyses. The metadata follows from the events."""

import json
import struct

import made_traces as made

TYPES = {int: "u64", float: "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }", bytes: "string"}


def declare(name, value):
    if isinstance(value, list):
        return f"u64 __{name}_length; u64 _{name}[__{name}_length];"
    return f"{TYPES[type(value)]} _{name};"


def encode(value):
    if isinstance(value, list):
        return struct.pack(f"<{len(value) + 1}Q", len(value), *value)
    return (
        value + b"\0"
        if isinstance(value, bytes)
        else struct.pack("<Q" if isinstance(value, int) else "<d", value)
    )


class Script:
    """Times are nanoseconds from made_traces.EPOCH. Each CPU is a stream of one packet."""

    def __init__(self, contexts=("vpid", "vtid"), host="mill"):
        self.contexts, self.host = contexts, host
        self.classes, self.streams = {}, {}

    def add(self, time, name, /, vpid=10, vtid=None, ip=0, pid_ns=0, cpu=0, **fields):
        fields = {key: value.encode() if isinstance(value, str) else value for key, value in fields.items()}
        declared = " ".join(declare(*field) for field in fields.items())
        number = self.classes.setdefault((name, declared), len(self.classes))
        context = {"vpid": vpid, "vtid": vtid or vpid, "ip": ip, "pid_ns": pid_ns}
        values = [context[key] for key in self.contexts] + list(fields.values())
        data = struct.pack("<HI", number, time) + b"".join(map(encode, values))
        self.streams.setdefault(cpu, []).append((time, data))

    def malloc(self, time, ptr, size, **rest):
        self.add(time, "lttng_ust_libc:malloc", size=size, ptr=ptr, **rest)

    def realloc(self, time, old, ptr, size, **rest):
        self.add(time, "lttng_ust_libc:realloc", in_ptr=old, size=size, ptr=ptr, **rest)

    def free(self, time, ptr, **rest):
        self.add(time, "lttng_ust_libc:free", ptr=ptr, **rest)

    def enter(self, time, addr, call_site=0, **rest):
        self.add(time, "lttng_ust_cyg_profile:func_entry", addr=addr, call_site=call_site, **rest)

    def leave(self, time, addr, call_site=0, **rest):
        self.add(time, "lttng_ust_cyg_profile:func_exit", addr=addr, call_site=call_site, **rest)

    def mutex(self, time, operation, mutex, status=0, **rest):
        self.add(time, f"lttng_ust_pthread:pthread_mutex_{operation}", mutex=mutex, status=status, **rest)

    def dump(self, time, modules, bounded=True, **rest):
        """`modules` are paths by their bases."""
        if bounded:
            self.add(time, "lttng_ust_statedump:start", **rest)
        for base, path in modules.items():
            self.add(
                time,
                "lttng_ust_statedump:bin_info",
                baddr=base,
                memsz=0x10000,
                path=path,
                is_pic=1,
                has_build_id=0,
                **rest,
            )
        if bounded:
            self.add(time, "lttng_ust_statedump:end", **rest)

    def write(self, folder, **packet_options):
        context = "".join(f"u64 _{name}; " for name in self.contexts)
        metadata = made.PREAMBLE[: made.PREAMBLE.index("event {")].replace("u32 _vtid;", context)
        metadata = metadata.replace('"mill"', json.dumps(self.host))
        if self.host != "mill":
            metadata = metadata.replace('uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";', "")
        for (name, declared), number in self.classes.items():
            metadata += f"event {{ name = {json.dumps(name)}; id = {number}; stream_id = 0;"
            metadata += f" fields := struct {{ {declared} }}; }};\n"
        streams = [[made.packet(events, cpu=cpu, **packet_options)] for cpu, events in self.streams.items()]
        return made.write(folder, *streams, metadata=metadata)


def report(furrow, kind, trace, *options):
    """`trace` is a folder or a Script."""
    folder = trace.write(furrow.fresh("trace")) if isinstance(trace, Script) else trace
    return json.loads(furrow("report", kind, "--json", *options, folder).stdout)


def by_name(rows):
    return {row["name"]: row for row in rows}


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def stacks(profile):
    """The nodes of the call tree, by their stacks such as "main;work"."""
    path, nodes = [], {}
    for node in profile["tree"]:
        path = path[: node["depth"]] + [node["name"]]
        nodes[";".join(path)] = node
    return nodes
