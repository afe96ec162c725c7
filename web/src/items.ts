// Single ranges, calls, waits and allocations, whether the timeline has them or only a table's row does.

import {
    data,
    type Fields,
    type Particulars,
    type Row,
    type Table,
    type Thread,
    type TrackKind,
} from "./data";
import type { Fact } from "./panel";
import type { Slice } from "./timeline/row";

export interface Item {
    kind: TrackKind;
    thread: Thread;
    slice: Slice;
    /** The row that lists it. */
    origin?: { table: Table; row: Row };
}

/** What the panel needs of the timeline. */
export interface Guide {
    /** The timeline's slices that pass the test, the longest or largest first. */
    select(test: (item: Item) => boolean): Item[];
    /** Goes to `items[first]`, describes it, and makes the items the hits of a search for `name`. */
    tour(name: string, items: Item[], first?: number): void;
}

const single = { count: 1, coverage: 1, isMixed: false, bytes: 0, isLeaked: false };

/** The slowest ranges of a row, or the blocks that it leaked or held. */
export function listedItems(table: Table, row: Row): Item[] {
    const [label] = row.cells;
    const origin = { table, row };
    const ranges = (row.slowest ?? []).map(([begin, length, thread, particulars]): Item => {
        const slice = { ...single, begin, end: begin + length, label, particulars: particulars ?? undefined };
        return { kind: "ranges", thread: data.threads[thread], slice, origin };
    });
    const blocks = (row.leaked ?? row.held ?? []).map(([time, bytes, thread]): Item => {
        const slice = { ...single, begin: time, end: time, label, bytes, isLeaked: row.leaked !== undefined };
        return { kind: "blocks", thread: data.threads[thread], slice, origin };
    });
    return [...ranges, ...blocks];
}

/** False for what lies outside the stretch of --zoom. */
export function isInStretch({ slice }: Item): boolean {
    const [begin, end] = data.timeline.stretch;
    return slice.end >= begin && slice.begin <= end;
}

function factsIn(fields: Fields = []): Fact[] {
    const [names, ...values] = fields;
    if (names === undefined) return [];
    return values.map((value, index) => [data.field_names[names][index], value]);
}

export function particularsOf({ particulars }: Slice): { fields: Fact[]; endFields: Fact[] } {
    const [fields, endFields] = particulars === undefined ? [] : data.particulars[particulars];
    return { fields: factsIn(fields), endFields: factsIn(endFields) };
}

export function circumstancesOf({ particulars }: Slice): NonNullable<Particulars[2]> {
    return (particulars === undefined ? undefined : data.particulars[particulars][2]) ?? {};
}
