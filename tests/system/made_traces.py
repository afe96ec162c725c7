"""Writes small CTF 1.8 traces in LTTng's layout, byte by byte, for the tests of the reader."""

import json
import struct

EPOCH = 1_700_000_000 * 10**9
UUID = bytes(range(16))
HEADER_SIZE = 84
# Offsets within a packet.
CONTENT_SIZE, PACKET_SIZE = 48, 56

PREAMBLE = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
trace {
    major = 1; minor = 8; byte_order = le; uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    packet.header := struct { u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; };
};
env { hostname = "mill"; domain = "ust"; tracer_name = "lttng-ust"; tracer_major = 2; tracer_minor = 13; };
clock { name = "steady"; freq = 1000000000; offset_s = 1700000000; absolute = TRUE; };
typealias integer { size = 32; map = clock.steady.value; } := time32;
typealias integer { size = 64; map = clock.steady.value; } := time64;
stream {
    id = 0;
    packet.context := struct {
        time64 timestamp_begin; time64 timestamp_end; u64 content_size; u64 packet_size;
        u64 packet_seq_num; u64 events_discarded; u32 cpu_id;
    };
    event.header := struct {
        enum : u16 { compact = 0 ... 65534, extended } id;
        variant <id> {
            struct { time32 timestamp; } compact; struct { u32 id; time64 timestamp; } extended;
        } v;
    };
    event.context := struct { u32 _vtid; };
};
event {
    name = "mill:tick"; id = 0; stream_id = 0; loglevel = 6; model.emf.uri = "model://tick";
    fields := struct { u32 _number; string _text; };
};
"""
SAMPLES = """event {
    name = "mill:samples"; id = 1; stream_id = 0;
    fields := struct {
        u32 _count; u16 _values[_count]; floating_point { exp_dig = 11; mant_dig = 53; } _ratio;
        enum : u8 { "idle", "busy" } _state;
    };
};
"""
METADATA = PREAMBLE + SAMPLES


def event(time, class_id, payload, thread=7):
    """Returns the time and the bytes."""
    return time, struct.pack("<HII", class_id, time % 2**32, thread) + payload


def tick(number, time=None, text=b"text", thread=7):
    """Unless it is given, the time is a microsecond for each number."""
    return event(1000 * number if time is None else time, 0, struct.pack("<I", number) + text + b"\0", thread)


def samples(time, values, ratio=0.5, state=1):
    return event(time, 1, struct.pack(f"<I{len(values)}HdB", len(values), *values, ratio, state))


def packet(events, sequence=0, cpu=0, discarded=0, padding=0, begin=None):
    content = b"".join(data for _, data in events)
    bits = 8 * (HEADER_SIZE + len(content))
    begin = events[0][0] if begin is None else begin
    return struct.pack("<I16sIQ6QI", 0xC1FC1FC1, UUID, 0, cpu, begin, events[-1][0] if events else begin,
                       bits,
                       bits + 8 * padding, sequence, discarded, cpu) + content + bytes(padding)


def packets(numbers, each=100, cpu=0, first_sequence=0, **options):
    return [packet([tick(number) for number in numbers[at:at + each]], first_sequence + at // each, cpu,
                   **options)
            for at in range(0, len(numbers), each)]


def index(stream_packets, minor=1):
    entries, offset = [], 0
    for data in stream_packets:
        cpu, begin, end, content, size, sequence, discarded = struct.unpack_from("<7Q", data, 24)
        entry = struct.pack(">9Q", offset, size, content, begin, end, discarded, 0, cpu, sequence)
        entries.append(entry if minor else entry[:56])
        offset += len(data)
    return struct.pack(">4I", 0xC1F1DCC1, 1, minor, 72 if minor else 56) + b"".join(entries)


def write(folder, *streams, metadata=METADATA):
    """Each stream is a list of packets, and becomes the file channel_N."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_text(metadata)
    for number, stream_packets in enumerate(streams):
        (folder / f"channel_{number}").write_bytes(b"".join(stream_packets))
    return folder


def seconds(number):
    """The time of a tick, as --begin takes it."""
    return "{}.{:09}".format(*divmod(EPOCH + 1000 * number, 10**9))


def parse(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def view_numbers(furrow, *words, **options):
    """The numbers of the ticks that `furrow view` gives, and what it says on standard error."""
    result = furrow("view", "--format=jsonl", *words, **options)
    return [each["fields"].get("number") for each in parse(result.stdout)], result.stderr
