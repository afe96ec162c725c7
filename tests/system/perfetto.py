"""Reads a Perfetto trace as its trace processor does, and fails on anything that it would drop."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

Message = dict[int, list[Any]]
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CATEGORIES, NAMES, ANNOTATION_NAMES, LOCATIONS = 1, 2, 3, 4


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] > 127:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
    return value | data[at] << shift, at + 1


def parse(data: bytes) -> Message:
    message: Message = {}
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value: Any
        if tag & 7 == 1:
            value, at = struct.unpack_from("<d", data, at)[0], at + 8
        else:
            assert tag & 7 in (0, 2)
            value, at = read_varint(data, at)
            if tag & 7 == 2:
                start, at = at, at + value
                assert at <= len(data)
                value = data[start:at]
        message.setdefault(tag >> 3, []).append(value)
    return message


def signed(value: int) -> int:
    return value - (value >> 63 << 64)


@dataclass
class Slice:
    """An instant has no end."""

    name: str
    category: str
    begin: int
    depth: int
    fields: dict[str, Any]
    location: tuple[str, int] | None
    end: int | None = None


@dataclass
class Track:
    name: str
    parent: "Track | None"
    pid: int | None = None
    tid: int | None = None
    counter_unit: int | None = None
    slices: list[Slice] = field(default_factory=list)
    instants: list[Slice] = field(default_factory=list)
    samples: list[tuple[int, float]] = field(default_factory=list)
    open: list[Slice] = field(default_factory=list)
    latest: int = 0


class Trace:
    def __init__(self, data: bytes) -> None:
        self.by_uuid: dict[int, Track] = {}
        self.interned: dict[int, dict[int, Message]] = {}
        self.clearings = 0
        self.sample_tables: dict[int, dict[int, Message]] = defaultdict(dict)
        self.samples: list[tuple[int, list[str]]] = []
        whole = parse(data)
        assert set(whole) <= {1}
        for packet in map(parse, whole.get(1, [])):
            self.read_packet(packet)
        self.tracks = list(self.by_uuid.values())
        assert not any(track.open for track in self.tracks), "a slice never ends"
        self.slices = [each for track in self.tracks for each in track.slices]
        self.instants = [each for track in self.tracks for each in track.instants]

    def read_sample(self, packet: Message) -> None:
        assert packet[13] == [2 if self.samples else 3]
        tables = self.sample_tables
        for table, entries in parse(packet.get(12, [b""])[0]).items():
            tables[table].update((entry[1][0], entry) for entry in map(parse, entries))
        sample = parse(packet[66][0])
        frames = [tables[6][number] for number in tables[7][sample[4][0]][2]]
        assert all(frame[3][0] in tables[19] for frame in frames)
        self.samples.append((sample[3][0], [tables[5][frame[2][0]][2][0].decode() for frame in frames]))

    def read_packet(self, packet: Message) -> None:
        if packet[10] == [2]:
            return self.read_sample(packet)
        assert packet[10] == [1]
        flags = packet.get(13, [0])[0]
        if flags & 1:
            self.interned = defaultdict(dict)
            self.clearings += 1
        assert self.clearings, "the first packet must clear the state"
        for data in packet.get(12, []):
            for table, entries in parse(data).items():
                for entry in map(parse, entries):
                    assert entry[1][0] > 0 and entry[1][0] not in self.interned[table]
                    self.interned[table][entry[1][0]] = entry
        if 60 in packet:
            self.read_descriptor(parse(packet[60][0]))
        else:
            assert flags & 2
            self.read_event(packet[8][0], parse(packet[11][0]))

    def read_descriptor(self, descriptor: Message) -> None:
        uuid = descriptor[1][0]
        assert uuid != 0
        parent = self.by_uuid[descriptor[5][0]] if 5 in descriptor else None
        if 3 in descriptor:
            process = parse(descriptor[3][0])
            track = Track(process[6][0].decode(), parent, process[1][0])
        elif 4 in descriptor:
            thread = parse(descriptor[4][0])
            track = Track(thread[5][0].decode(), parent, thread[1][0], thread[2][0])
            assert parent and parent.pid == track.pid
        else:
            track = Track(descriptor[2][0].decode(), parent)
        if 8 in descriptor:
            track.counter_unit = parse(descriptor[8][0]).get(3, [0])[0]
        known = self.by_uuid.setdefault(uuid, track)
        assert known is track or (track.pid and (known.pid, known.tid) == (track.pid, track.tid))
        known.name = track.name

    def text(self, table: int, iid: int) -> str:
        return str(self.interned[table][iid][2][0].decode())

    def value(self, annotation: Message) -> Any:
        if 11 in annotation:
            return self.fields(annotation[11])
        if 12 in annotation:
            return [self.value(parse(element)) for element in annotation[12]]
        ((number, [value]),) = (item for item in annotation.items() if item[0] != 1)
        kinds: dict[int, Any] = {2: bool, 3: int, 4: signed, 5: float, 6: bytes.decode, 7: hex}
        return kinds[number](value)

    def fields(self, annotations: list[bytes]) -> dict[str, Any]:
        return {self.text(ANNOTATION_NAMES, each[1][0]): self.value(each) for each in map(parse, annotations)}

    def read_event(self, time: int, event: Message) -> None:
        track, kind = self.by_uuid[event[11][0]], event[9][0]
        assert (kind == COUNTER) == (track.counter_unit is not None)
        assert time >= track.latest or track.name == "losses", "time runs backwards on a track"
        track.latest = time
        if kind == COUNTER:
            track.samples.append((time, event[44][0] if 44 in event else signed(event[30][0])))
        elif kind == END:
            track.open[-1].fields |= self.fields(event.get(4, []))
            track.open.pop().end = time
        else:
            place = self.interned[LOCATIONS][event[34][0]] if 34 in event else None
            mark = Slice(
                self.text(NAMES, event[10][0]),
                self.text(CATEGORIES, event[3][0]),
                time,
                len(track.open),
                self.fields(event.get(4, [])),
                (place[2][0].decode(), place[4][0]) if place else None,
            )
            (track.slices if kind == BEGIN else track.instants).append(mark)
            if kind == BEGIN:
                track.open.append(mark)
