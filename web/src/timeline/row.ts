import type { LabelId } from "../data";

/** One call, range, wait or event; or a run of short ones that were merged. */
export interface Slice {
    begin: number;
    end: number;
    /** Of a run: that of the member which is thought to take most of its time. */
    label: LabelId;
    count: number;
    /** The share of a run's time that its members take. */
    coverage: number;
    /** Whether a run's members have different names. */
    isMixed: boolean;
    /** Of allocations. */
    bytes: number;
    isLeaked: boolean;
    /** An index into the page's particulars. Calls, allocations and runs have none. */
    particulars?: number;
    /** Of a thread's state: an index into `causeKinds`. */
    causeKind?: number;
}

/**
 * Unpacks slices that do not overlap, in the order of time. `packed` is base 64 of LEB128 numbers: the gap
 * before the slice, its length, and 8 * label + 4 * flag + 2 * isMixed + isRun; then a run's count and its
 * coverage in hundredths. A row of allocations then has the bytes, and its flag marks a leak. In any other row,
 * the flag says that the index of the particulars follows.
 */
export function unpackRow(packed: string, hasAllocations: boolean): Slice[] {
    const text = atob(packed);
    let at = 0;
    const next = (): number => {
        let value = 0;
        // Shifts would stop at 32 bits.
        for (let weight = 1; ; weight *= 128) {
            const byte = text.charCodeAt(at++);
            value += (byte & 127) * weight;
            if (!(byte & 128)) return value;
        }
    };
    const slices: Slice[] = [];
    for (let end = 0; at < text.length;) {
        const begin = end + next();
        end = begin + next();
        const tag = next();
        const count = tag & 1 ? next() : 1;
        const coverage = tag & 1 ? next() / 100 : 1;
        const bytes = hasAllocations ? next() : 0;
        const isLeaked = hasAllocations && (tag & 4) !== 0;
        const particulars = !hasAllocations && tag & 4 ? next() : undefined;
        const isMixed = (tag & 2) !== 0;
        slices.push({ begin, end, label: tag >> 3, count, coverage, isMixed, bytes, isLeaked, particulars });
    }
    return slices;
}

/** The index of the first item that `holds` for, given that it holds for all later ones too. */
export function firstWhere<Item>(items: Item[], holds: (item: Item) => boolean): number {
    let low = 0;
    for (let high = items.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (holds(items[middle])) high = middle;
        else low = middle + 1;
    }
    return low;
}

/** The slice at `time`, or else the nearest that is within `reach` of it. */
export function sliceNear(slices: Slice[], time: number, reach: number): Slice | undefined {
    const after = firstWhere(slices, (slice) => slice.end >= time);
    const distance = (slice: Slice): number => Math.max(slice.begin - time, time - slice.end, 0);
    return slices
        .slice(Math.max(after - 1, 0), after + 1)
        .filter((slice) => distance(slice) <= reach)
        .sort((left, right) => distance(left) - distance(right))
        .at(0);
}

/** From `time` to the nearest slice that does not cover it. */
export function distanceToNeighbour(slices: Slice[], time: number): number {
    const before = firstWhere(slices, (slice) => slice.end >= time) - 1;
    const after = firstWhere(slices, (slice) => slice.begin > time);
    return Math.min(
        before >= 0 ? time - slices[before].end : Infinity,
        after < slices.length ? slices[after].begin - time : Infinity,
    );
}
