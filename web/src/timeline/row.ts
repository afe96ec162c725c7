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
}

/**
 * Unpacks slices that do not overlap, in the order of time. `packed` is base 64 of LEB128 numbers: the gap
 * before the slice, its length, and 4 * label + 2 * isMixed + isRun; then a run's count and its coverage in
 * hundredths.
 */
export function unpackRow(packed: string): Slice[] {
    const bytes = atob(packed);
    let at = 0;
    const next = (): number => {
        let value = 0;
        // Shifts would stop at 32 bits.
        for (let weight = 1; ; weight *= 128) {
            const byte = bytes.charCodeAt(at++);
            value += (byte & 127) * weight;
            if (!(byte & 128)) return value;
        }
    };
    const slices: Slice[] = [];
    for (let end = 0; at < bytes.length;) {
        const begin = end + next();
        end = begin + next();
        const tag = next();
        const count = tag & 1 ? next() : 1;
        const coverage = tag & 1 ? next() / 100 : 1;
        slices.push({ begin, end, label: tag >> 2, count, coverage, isMixed: (tag & 2) !== 0 });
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
