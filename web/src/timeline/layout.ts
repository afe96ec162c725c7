import { data, type Thread, type ThreadId, type ThreadTracks, type TrackKind } from "../data";
import type { Item } from "../items";
import { statesOf } from "../profile";
import { firstWhere, type Slice, unpackRow } from "./row";

export const rowHeight = 17;
export const headingHeight = 22;
const padding = 4;
/** What the thread's name and id need. */
const leastHeight = 2 * rowHeight;

export interface Row {
    kind: TrackKind;
    slices: Slice[];
    /** Whether it is the top of its track, and so is shown even if the thread is folded. */
    isFirst: boolean;
    /** In pixels from the top of the first thread. */
    top: number;
}

/** A thread's part of the timeline. */
export interface Band {
    thread: Thread;
    rows: Row[];
    /** Whether its process's name stands above it. */
    hasHeading: boolean;
    isFolded: boolean;
    top: number;
    bottom: number;
}

/** An item with its place in the timeline. */
export interface Hit extends Item {
    band: Band;
    row: Row;
}

export function hitOf(band: Band, row: Row, slice: Slice): Hit {
    return { kind: row.kind, thread: band.thread, slice, band, row };
}

function isHit(item: Item): item is Hit {
    return "band" in item;
}

function sizeOf({ kind, slice }: Item): number {
    return (kind === "blocks" ? slice.bytes : slice.end - slice.begin) / slice.count;
}

export function shownRows(band: Band): Row[] {
    return band.isFolded ? band.rows.filter((row) => row.isFirst) : band.rows;
}

export function canFold(band: Band): boolean {
    return band.rows.some((row) => !row.isFirst);
}

/** Adds those threads that have no tracks, each after the others of its process. */
function withThreads(tracks: ThreadTracks[], threads: ThreadId[]): ThreadTracks[] {
    const known = new Set(tracks.map(({ thread }) => thread));
    const added = threads.filter((thread) => !known.has(thread));
    if (added.length === 0) return tracks;
    added.sort((left, right) => Number(data.threads[left].id) - Number(data.threads[right].id));
    const all = [...tracks, ...added.map((thread) => ({ thread, tracks: [] }))];
    const processes = all.map(({ thread }) => data.threads[thread].process);
    const placeOf = ({ thread }: ThreadTracks): number => processes.indexOf(data.threads[thread].process);
    return all.sort((left, right) => placeOf(left) - placeOf(right));
}

/** Where each thread and each of its rows is. */
export class Layout {
    readonly bands: Band[];
    height = 0;

    constructor(own: ThreadTracks[]) {
        const states = new Map(data.profile?.states.map(({ thread, slices }) => [thread, slices]));
        const tracks = withThreads(own, [...states.keys()]);
        const threads = tracks.map(({ thread }) => data.threads[thread]);
        const hasProcesses = threads.some((thread) => thread.process !== threads[0].process);
        this.bands = threads.map((thread, index) => ({
            thread,
            rows: tracks[index].tracks.flatMap(({ kind, rows }) =>
                rows.map((row, depth) => ({
                    kind,
                    slices: unpackRow(row, kind === "blocks"),
                    isFirst: depth === 0,
                    top: 0,
                })),
            ),
            hasHeading: hasProcesses && (index === 0 || threads[index - 1].process !== thread.process),
            isFolded: false,
            top: 0,
            bottom: 0,
        }));
        tracks.forEach(({ thread }, index) => {
            const numbers = states.get(thread);
            if (numbers)
                this.bands[index].rows.push({
                    kind: "states",
                    slices: statesOf(numbers),
                    isFirst: true,
                    top: 0,
                });
        });
        this.arrange();
    }

    /** After a band has been folded or unfolded. */
    arrange(): void {
        let top = 0;
        for (const band of this.bands) {
            band.top = top;
            top += (band.hasHeading ? headingHeight : 0) + padding;
            const rows = shownRows(band);
            rows.forEach((row, index) => (row.top = top + index * rowHeight));
            top += Math.max(rows.length * rowHeight, leastHeight) + padding;
            band.bottom = top;
        }
        this.height = top;
    }

    between(top: number, bottom: number): Band[] {
        return this.bands.slice(
            firstWhere(this.bands, (band) => band.bottom > top),
            firstWhere(this.bands, (band) => band.top > bottom),
        );
    }

    /** The slices that pass the test, the longest or largest first, and otherwise in the order of time. */
    select(test: (hit: Hit) => boolean): Hit[] {
        const hits: Hit[] = [];
        this.forEachSlice((slice, row, band) => {
            const hit = hitOf(band, row, slice);
            if (test(hit)) hits.push(hit);
        });
        // An event and a run of them are equally interesting.
        const weightOf = (hit: Hit): number => (hit.kind === "events" ? 0 : sizeOf(hit));
        return hits.sort(
            (left, right) => weightOf(right) - weightOf(left) || left.slice.begin - right.slice.begin,
        );
    }

    /** The slice of an item that a table lists. If that was merged, the item keeps its own, in the run's row. */
    locate(item: Item): Hit | undefined {
        if (isHit(item)) return item;
        const { begin, end, bytes, label, particulars } = item.slice;
        const band = this.bands.find(({ thread }) => thread === item.thread);
        // A table does not know which ranges are tasks.
        const rows =
            band?.rows.filter(({ kind }) => (kind === "tasks" ? "ranges" : kind) === item.kind) ?? [];
        let best: Hit | undefined;
        let bestScore = 0;
        for (const row of rows) {
            let index = firstWhere(row.slices, (slice) => slice.end >= begin);
            for (; band && index < row.slices.length && row.slices[index].begin <= begin; index++) {
                const slice = row.slices[index];
                const isRun = slice.count > 1;
                if (isRun ? slice.end < end : slice.begin !== begin || slice.bytes !== bytes) continue;
                const likenesses = [
                    slice.end === end,
                    slice.label === label,
                    slice.particulars === particulars,
                ];
                const score = isRun ? 0.5 : likenesses.filter(Boolean).length - 1;
                if (score > bestScore)
                    [bestScore, best] = [score, hitOf(band, row, isRun ? item.slice : slice)];
            }
        }
        return best;
    }

    forEachSlice(visit: (slice: Slice, row: Row, band: Band) => void): void {
        for (const band of this.bands)
            for (const row of band.rows) for (const slice of row.slices) visit(slice, row, band);
    }
}
