"""Reads Arrow's C stream interface with ctypes, as its specification has it. Debian has no pyarrow."""

import ctypes as c
import struct

NUMBERS = dict(zip("CSILcsilfg", "BHIQbhiqfd"))


class Schema(c.Structure):
    pass


class Array(c.Structure):
    pass


def members(kind, words):
    return [(name, kind) for name in words.split()]


def ending(kind):
    return [
        ("children", c.POINTER(c.POINTER(kind))),
        ("dictionary", c.c_void_p),
        ("release", c.CFUNCTYPE(None, c.POINTER(kind))),
        ("private", c.c_void_p),
    ]


Schema._fields_ = (
    members(c.c_char_p, "format name metadata") + members(c.c_int64, "flags count") + ending(Schema)
)
Array._fields_ = (
    members(c.c_int64, "length nulls offset buffer_count count")
    + [("buffers", c.POINTER(c.c_void_p))]
    + ending(Array)
)


class Stream(c.Structure):
    _fields_ = members(c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p), "get_schema get_next") + [
        ("get_last_error", c.CFUNCTYPE(c.c_char_p, c.c_void_p))
    ]


def values_of(schema, array):
    kind, count = schema.format.decode(), array.length

    def unpacked(buffer, letter, length):
        return struct.unpack(
            f"{length}{letter}", c.string_at(array.buffers[buffer], struct.calcsize(letter) * length)
        )

    def bits(buffer):
        data = unpacked(buffer, "B", (count + 7) // 8)
        return [bool(data[row // 8] >> row % 8 & 1) for row in range(count)]

    children = [
        values_of(schema.children[index][0], array.children[index][0]) for index in range(schema.count)
    ]
    if kind == "+s":
        values = list(zip(*children))
    elif kind == "b":
        values = bits(1)
    elif kind in NUMBERS:
        values = unpacked(1, NUMBERS[kind], count)
    elif kind == "d:20,0":
        halves = unpacked(1, "q", 2 * count)
        values = [(high << 64) + low % 2**64 for low, high in zip(halves[::2], halves[1::2])]
    else:
        offsets = unpacked(1, "i", count + 1)
        whole = children[0] if kind == "+l" else c.string_at(array.buffers[2], offsets[-1])
        values = [whole[start:end] for start, end in zip(offsets, offsets[1:])]
        values = [each.decode() for each in values] if kind == "u" else values
    validity = bits(0) if array.nulls else [True] * count
    assert validity.count(False) == array.nulls
    return [value if is_valid else None for value, is_valid in zip(values, validity)]


def read(table):
    """Returns the formats by name, and the rows."""
    capsule, pointer_of = table.__arrow_c_stream__(), c.pythonapi.PyCapsule_GetPointer
    pointer_of.restype, pointer_of.argtypes = c.c_void_p, [c.py_object, c.c_char_p]
    address = pointer_of(capsule, b"arrow_array_stream")
    stream, schema, rows = Stream.from_address(address), Schema(), []
    assert stream.get_schema(address, c.addressof(schema)) == 0
    while True:
        array = Array()
        if stream.get_next(address, c.addressof(array)) != 0:
            raise OSError(stream.get_last_error(address).decode())
        if not array.release:
            break
        rows += values_of(schema, array)
        array.release(array)
    formats = {each[0].name.decode(): each[0].format.decode() for each in schema.children[: schema.count]}
    schema.release(schema)
    return formats, rows
