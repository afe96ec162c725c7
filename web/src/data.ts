// What src/report/html writes into the page. Times are nanoseconds since the trace's start.

export type Unit = "count" | "ns" | "time" | "bytes" | "rate" | "number";
export type SectionName = "functions" | "ranges" | "cpu" | "memory" | "locks" | "events";

/** An index into `labels`. */
export type LabelId = number;
/** A name, and where that is in the source: an index into `sources`, and a line or 0. */
export type Label = [text: string, source?: number, line?: number];

export interface Source {
    path: string;
    /** By number; only those around the labels. */
    lines: Record<number, string | undefined>;
    /** Whether the file was modified after the recording. */
    is_newer: boolean;
}

export interface Notice {
    kind: "loss" | "warning" | "hint";
    text: string;
}

export interface Figure {
    title: string;
    value: number;
    unit: Unit;
    note: string;
    section?: SectionName;
}

export type TrackKind =
    "tasks" | "ranges" | "calls" | "waits" | "holds" | "sleeps" | "blocks" | "events" | "states";

/** Whether its slices have no length. */
export function hasInstants(kind: TrackKind): boolean {
    return kind === "blocks" || kind === "events";
}

/** An index into `threads`. */
export type ThreadId = number;

export interface Thread {
    process: LabelId;
    name: LabelId;
    id: string;
    /** The expression that picks its events for `furrow view`; empty if the trace has no ids. */
    filter: string;
    /** In place of `commands.traces`, if only some of the traces are of its host. */
    traces?: string;
}

export interface ThreadTracks {
    thread: ThreadId;
    /** Each row is packed as timeline/row.ts reads it. */
    tracks: { kind: TrackKind; rows: string[] }[];
}

/** `names` is an index into `field_names`. */
export type Fields = [] | [names: number, ...values: string[]];

/** What tells one range, event, wait or hold from the others of its name. */
export type Particulars = [
    fields: Fields,
    endFields?: Fields,
    circumstances?: {
        is_unfinished?: boolean;
        /** A range of which the trace has only the end, which tells its duration. */
        lacks_begin?: boolean;
        /** A wait that ended without the lock. */
        has_failed?: boolean;
        /** The call that locks. */
        site?: LabelId;
        /** The thread that ended a range, or that held an awaited lock; and where it locked. */
        other_thread?: ThreadId;
        other_site?: LabelId;
        /** For how much of a wait that thread held the lock. */
        held_for?: number;
    },
];

export interface Timeline {
    /** Neighbours that are shorter than this have been merged; 0 if none have. */
    resolution: number;
    /** The part of the trace that was asked for, which is all of it without --zoom. */
    stretch: [begin: number, end: number];
    threads: ThreadTracks[];
    losses: [begin: number, end: number, events: number][];
    /** What did not fit, in sentences. */
    omissions: string[];
}

export interface Chart {
    title: string;
    unit: Unit;
    /** Each time counts from the one before. A value holds until the next. */
    series: { name: LabelId; steps: number[]; values: number[] }[];
}

export interface Flame {
    title: string;
    unit: Unit;
    /** Depth, label and total of each node, parents first. The root is not among them. */
    nodes: number[];
    /** Whether some frames are left out, or lack their names. */
    is_partial?: boolean;
    total: number;
}

/** Bucket 4N starts at 2^N nanoseconds, and each doubling has four of equal width. */
export interface Histogram {
    first: number;
    counts: number[];
    p50: number;
    p99: number;
}

export type Block = [time: number, bytes: number, thread: ThreadId];

export interface Row {
    cells: number[];
    /** The innermost frame first. */
    stack?: LabelId[];
    histogram?: Histogram;
    /** `particulars` is an index into the page's list of those. */
    slowest?: [begin: number, duration: number, thread: ThreadId, particulars: number | null][];
    /** The largest of the blocks that the row counts: those never freed, or those held at the peak. */
    leaked?: Block[];
    held?: Block[];
}

export interface Table {
    section: SectionName;
    title: string;
    /** The first one holds labels. */
    columns: { title: string; unit: Unit | "label" }[];
    /** The name of the range that the rows divide among them, as ROS 2's callbacks do. */
    divides?: LabelId;
    /** The column that the rows come sorted by. */
    order: number;
    rows: Row[];
    /** How many there were before the least were left out. */
    total: number;
}

/** Words of a command line, which are quoted and work from any folder. */
export interface Commands {
    /** The traces' folders. */
    traces: string;
    /** The command that made the page, without --html and --zoom. */
    report: string;
}

/** A depth of 1 is for what the holder of the cause before did meanwhile. */
export type CauseRow = [depth: number, kind: number, description: LabelId, time: number];

export interface StacksOverTime {
    /** The parent and the label of each node, from 1 on. Parents come first, and 0 is the root. */
    nodes: number[];
    /** Pieces that are shorter than this have been joined; 0 if none have. */
    resolution: number;
    /** In the order of `states`. For each piece: its begin since the one before, its length, its node and its weight. */
    threads: number[][];
}

export interface Profile {
    causes: [thread: ThreadId, begin: number, end: number, causes: CauseRow[]][];
    /** For each slice: the gap before it, its length, its kind of cause, its label, and how many it merges. */
    states: { thread: ThreadId; slices: number[] }[];
    on_cpu: StacksOverTime;
    off_cpu: StacksOverTime;
}

export interface PageData {
    title: string;
    commands: Commands;
    /** Nanoseconds since the epoch, which a number cannot hold. */
    begin: string;
    duration: number;
    facts: string[];
    notices: Notice[];
    figures: Figure[];
    tables: Table[];
    flames: Flame[];
    charts: Chart[];
    timeline: Timeline;
    profile: Profile | null;
    labels: Label[];
    threads: Thread[];
    field_names: string[][];
    particulars: Particulars[];
    sources: Source[];
}

export const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as PageData;

export function nameOf(label: LabelId): string {
    return data.labels[label][0];
}

export function threadName({ name, id }: Thread): string {
    return `${nameOf(name)} ${id}`.trimEnd();
}

export interface Place {
    source: Source;
    line: number;
    /** "shop.cpp:42". */
    brief: string;
}

export function placeOf(label: LabelId): Place | undefined {
    const [, index, line = 0] = data.labels[label];
    if (index === undefined) return undefined;
    const source = data.sources[index];
    const file = source.path.slice(source.path.lastIndexOf("/") + 1);
    return { source, line, brief: line > 0 ? `${file}:${line}` : file };
}
