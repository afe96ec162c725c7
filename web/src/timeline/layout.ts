import type { Thread, TrackKind } from "../data";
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

export interface Hit {
    band: Band;
    row: Row;
    slice: Slice;
}

export function shownRows(band: Band): Row[] {
    return band.isFolded ? band.rows.filter((row) => row.isFirst) : band.rows;
}

export function canFold(band: Band): boolean {
    return band.rows.some((row) => !row.isFirst);
}

/** Where each thread and each of its rows is. */
export class Layout {
    readonly bands: Band[];
    height = 0;

    constructor(threads: Thread[]) {
        const hasProcesses = threads.some((thread) => thread.process !== threads[0].process);
        this.bands = threads.map((thread, index) => ({
            thread,
            rows: thread.tracks.flatMap(({ kind, rows }) =>
                rows.map((row, depth) => ({ kind, slices: unpackRow(row), isFirst: depth === 0, top: 0 })),
            ),
            hasHeading: hasProcesses && (index === 0 || threads[index - 1].process !== thread.process),
            isFolded: false,
            top: 0,
            bottom: 0,
        }));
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

    forEachSlice(visit: (slice: Slice, row: Row, band: Band) => void): void {
        for (const band of this.bands)
            for (const row of band.rows) for (const slice of row.slices) visit(slice, row, band);
    }
}
